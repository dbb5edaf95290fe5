#include "compute/pooling_device.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

namespace warp264::compute {
namespace {

struct Block {
    void* pointer;
    size_t bytes;
    Memory memory;
};

// Requests differ a little from run to run. This makes most of them equal, and wastes a thirty-second at most.
size_t size_class(size_t bytes) {
    const size_t step = std::max<size_t>(std::bit_floor(bytes) / 32, 256);
    return (std::max<size_t>(bytes, 1) + step - 1) / step * step;
}

}  // namespace

class DevicePool::Stock {
public:
    explicit Stock(std::unique_ptr<Device> device) : device_(std::move(device)) {}
    ~Stock() { free_down_to(0); }
    Stock(const Stock&) = delete;
    Stock& operator=(const Stock&) = delete;

    [[nodiscard]] Device& device() const { return *device_; }

    void* take(size_t bytes, Memory memory) {
        std::optional<Block> block = take_idle(size_class(bytes), memory);
        if (!block) block = make(size_class(bytes), memory);
        const std::lock_guard lock(mutex_);
        lent_.emplace(block->pointer, *block);
        lent_bytes_ += block->bytes;
        most_lent_bytes_ = std::max(most_lent_bytes_, lent_bytes_);
        return block->pointer;
    }

    void put_back(const std::vector<void*>& pointers) {
        std::unique_lock lock(mutex_);
        for (void* pointer : pointers) {
            idle_.push_back(lent_.extract(pointer).mapped());
            lent_bytes_ -= idle_.back().bytes;
        }
        const size_t room = most_lent_bytes_ / 2 * 3 - lent_bytes_;
        lock.unlock();
        free_down_to(room);
    }

    // Those that have been idle longest go first. Returns the bytes freed.
    size_t free_down_to(size_t idle_bytes) {
        std::vector<Block> doomed;
        size_t freed = 0;
        {
            const std::lock_guard lock(mutex_);
            size_t held = 0;
            for (const Block& block : idle_) held += block.bytes;
            for (; held - freed > idle_bytes; idle_.pop_front()) freed += doomed.emplace_back(idle_.front()).bytes;
            if (idle_bytes == 0) most_lent_bytes_ = lent_bytes_;
        }
        for (const Block& block : doomed) device_->release(block.pointer, block.memory);
        return freed;
    }

    [[nodiscard]] size_t idle_device_bytes() {
        const std::lock_guard lock(mutex_);
        size_t bytes = 0;
        for (const Block& block : idle_) bytes += block.memory == Memory::device ? block.bytes : 0;
        return bytes;
    }

    std::unique_ptr<Stream> take(Priority priority) {
        std::unique_lock lock(mutex_);
        if (const auto idle = streams_.extract(priority)) return std::move(idle.mapped());
        lock.unlock();
        return device_->make_stream(priority);
    }

    void put_back(std::unique_ptr<Stream> stream, Priority priority) {
        const std::lock_guard lock(mutex_);
        streams_.emplace(priority, std::move(stream));
    }

private:
    // The smallest that is large enough, unless it is half as large again.
    std::optional<Block> take_idle(size_t bytes, Memory memory) {
        const std::lock_guard lock(mutex_);
        const auto excess = [&](const Block& block) {
            return block.memory == memory && block.bytes >= bytes ? block.bytes - bytes : SIZE_MAX;
        };
        const auto best = std::ranges::min_element(idle_, {}, excess);
        if (best == idle_.end() || excess(*best) > bytes / 2) return std::nullopt;
        const Block block = *best;
        idle_.erase(best);
        return block;
    }

    Block make(size_t bytes, Memory memory) {
        try {
            return {device_->allocate(bytes, memory), bytes, memory};
        } catch (const std::exception&) {
            if (free_down_to(0) == 0) throw;
            return make(bytes, memory);
        }
    }

    std::unique_ptr<Device> device_;
    std::mutex mutex_;
    std::list<Block> idle_;
    std::map<void*, Block> lent_;
    size_t lent_bytes_ = 0;
    size_t most_lent_bytes_ = 0;
    std::multimap<Priority, std::unique_ptr<Stream>> streams_;
};

namespace {

// A device that has failed runs nothing more, and the job hears of it elsewhere.
template <class Work>
void unless_failed(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception&) {
    }
}

class Lease final : public Device {
public:
    explicit Lease(std::shared_ptr<DevicePool::Stock> stock) : stock_(std::move(stock)), device_(stock_->device()) {}
    ~Lease() override {
        unless_failed([&] { put_back_released(); });
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    [[nodiscard]] std::string id() const override { return device_.id(); }
    [[nodiscard]] std::string name() const override { return device_.name(); }
    [[nodiscard]] int processors() const override { return device_.processors(); }
    [[nodiscard]] void* cuda_context() const override { return device_.cuda_context(); }
    [[nodiscard]] size_t free_memory() const override {
        const size_t free = device_.free_memory();
        return free + std::min(stock_->idle_device_bytes(), SIZE_MAX - free);
    }

    [[nodiscard]] uint64_t memory_epoch() const override { return device_.memory_epoch(); }
    [[nodiscard]] std::unique_ptr<Device> share() const override { return std::make_unique<Lease>(stock_); }

    // The CPU's streams cost nothing and hold no work.
    std::unique_ptr<Stream> make_stream(Priority priority) override {
        return is_cuda() ? std::make_unique<LentStream>(*this, priority) : device_.make_stream(priority);
    }

    void* allocate(size_t bytes, Memory memory) override {
        put_back_released();
        return stock_->take(bytes, memory);
    }

    void release(void* pointer, Memory /*memory*/) noexcept override {
        const std::lock_guard lock(mutex_);
        released_.push_back(pointer);
    }

private:
    class LentStream final : public Stream {
    public:
        LentStream(Lease& lease, Priority priority)
            : lease_(lease), priority_(priority), stream_(lease.stock_->take(priority)) {
            const std::lock_guard lock(lease_.mutex_);
            lease_.streams_.insert(stream_.get());
        }
        ~LentStream() override {
            unless_failed([&] { stream_->wait(); });
            const std::lock_guard lock(lease_.mutex_);
            lease_.streams_.erase(stream_.get());
            lease_.stock_->put_back(std::move(stream_), priority_);
        }
        LentStream(const LentStream&) = delete;
        LentStream& operator=(const LentStream&) = delete;

        void copy(void* to, const void* from, size_t bytes) override { stream_->copy(to, from, bytes); }
        void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                       size_t rows) override {
            stream_->copy_rows(to, to_pitch, from, from_pitch, row_bytes, rows);
        }
        void clear(void* memory, size_t bytes) override { stream_->clear(memory, bytes); }
        void follow(const Stream& other) override { stream_->follow(other); }
        void wait() override { stream_->wait(); }
        [[nodiscard]] void* cuda_stream() const override { return stream_->cuda_stream(); }

    private:
        Lease& lease_;
        Priority priority_;
        std::unique_ptr<Stream> stream_;
    };

    // Memory may be released while queued work still uses it, since the driver's own release would wait for that.
    void put_back_released() {
        std::unique_lock lock(mutex_);
        if (released_.empty()) return;
        std::unique_ptr<Stream> fence = stock_->take(Priority::high);
        for (const Stream* stream : streams_) fence->follow(*stream);
        const std::vector<void*> pointers = std::exchange(released_, {});
        lock.unlock();
        fence->wait();
        stock_->put_back(std::move(fence), Priority::high);
        stock_->put_back(pointers);
    }

    std::shared_ptr<DevicePool::Stock> stock_;
    Device& device_;
    std::mutex mutex_;
    std::set<const Stream*> streams_;
    std::vector<void*> released_;
};

}  // namespace

DevicePool::DevicePool(std::unique_ptr<Device> device) : stock_(std::make_shared<Stock>(std::move(device))) {}

std::unique_ptr<Device> DevicePool::lease() const { return std::make_unique<Lease>(stock_); }

size_t DevicePool::free_idle() const { return stock_->free_down_to(0); }

}  // namespace warp264::compute
