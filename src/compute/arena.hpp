#pragma once
#include <algorithm>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "compute/buffer.hpp"

namespace warp264::compute {

// Hands out memory that all lives as long as the arena. A GPU's driver is slow to allocate and to free, so this asks
// it for few, growing blocks. Safe to share between threads.
class Arena {
public:
    // Up to `largest_block` bytes may be held before they are needed.
    explicit Arena(Device& device, Memory memory = Memory::device, size_t largest_block = 0)
        : device_(device), memory_(memory), largest_block_(largest_block) {}

    template <class T>
    T* take(size_t count) {
        constexpr size_t alignment = 256;
        const size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
        const std::lock_guard lock(mutex_);
        if (bytes > free_.size()) {
            // On the CPU, an allocation for each array lets the sanitizers see its ends.
            const size_t block = device_.is_cuda() ? std::max(bytes, std::min(taken_, largest_block_)) : bytes;
            free_ = {blocks_.emplace_back(device_, block, memory_).data(), block};
        }
        auto* items = reinterpret_cast<T*>(free_.data());
        free_ = free_.subspan(bytes);
        taken_ += bytes;
        return items;
    }

private:
    Device& device_;
    Memory memory_;
    size_t largest_block_;
    std::mutex mutex_;
    std::vector<Buffer<uint8_t>> blocks_;
    std::span<uint8_t> free_;
    size_t taken_ = 0;
};

// Device memory for one stream's short-lived arrays: each request may overwrite the one before.
template <class T>
class Reusable {
public:
    explicit Reusable(Arena& arena) : arena_(arena) {}

    T* reserve(size_t count) {
        if (count > capacity_) {
            capacity_ = std::max(count, 2 * capacity_);
            items_ = arena_.take<T>(capacity_);
        }
        return items_;
    }

    T* upload(Stream& stream, const std::vector<T>& items) {
        T* on_device = reserve(items.size());
        if (!items.empty()) stream.copy(on_device, items.data(), items.size() * sizeof(T));
        return on_device;
    }

private:
    Arena& arena_;
    T* items_ = nullptr;
    size_t capacity_ = 0;
};

// Fills `items` once the stream's work is done.
template <class T>
void download(Stream& stream, const T* on_device, std::vector<T>& items) {
    stream.wait();  // A copy to ordinary memory would spin while it waited.
    stream.copy(items.data(), on_device, items.size() * sizeof(T));
    stream.wait();
}

}  // namespace warp264::compute
