#include "encoder/schedule/wavefront.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "compute/queue.hpp"
#include "compute/stopwatch.hpp"
#include "encoder/schedule/board_keeper.hpp"

namespace warp264::encoder {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 100us;
constexpr auto patience = 120s;

// Among so many, a frame takes tens of milliseconds anyway.
constexpr size_t crowd = 100;
constexpr int polls_at_once_in_a_crowd = 4;

// A GPU's driver frees memory only when no kernel runs, and one job's end must not wait for all others.
constexpr auto longest_shared_launch = 20ms;

FrameLinks links_of(const Task& task) {
    const FrameJob& job = task.job;
    FrameLinks links{.id = FrameId::none(),
                     .grid = job.grid,
                     .slice_rows = job.slice.rows,
                     .top_lead = job.needs_whole_row_above() ? job.grid.columns : 1,
                     .reach = task.reach,
                     .references = {FrameId::none(), FrameId::none(), FrameId::none(), FrameId::none()},
                     .is_filtered = int(task.output != nullptr)};
    for (size_t place = 0; place < task.references.size(); ++place)
        links.references[place] = task.references[place]->maker;
    return links;
}

}  // namespace

struct WavefrontClient::Account {
    explicit Account(bool needs_pictures) : needs_pictures(needs_pictures) {}

    bool needs_pictures;
    std::deque<TaskPointer> decided;
    int unfinished = 0;
    bool is_closed = false;
    bool is_cancelled = false;
    compute::Stopwatch busy;
    std::optional<compute::Stopwatch::Lap> lap;
    std::condition_variable changed;

    void count(int frames) {
        unfinished += frames;
        if (unfinished == 0) lap.reset();
        if (unfinished > 0 && !lap) lap.emplace(busy);
        if (unfinished == 0) changed.notify_all();
    }
};

class Wavefront {
public:
    using Account = WavefrontClient::Account;

    Wavefront(std::unique_ptr<compute::Device> own, compute::Device& otherwise)
        : own_device_(std::move(own)), device_(own_device_ ? *own_device_ : otherwise), board_(device_) {}

    ~Wavefront() {
        const std::lock_guard lock(mutex_);
        halt(std::make_exception_ptr(compute::Cancelled()));
    }
    Wavefront(const Wavefront&) = delete;
    Wavefront& operator=(const Wavefront&) = delete;

    // Returns false if it has halted.
    bool join(Account& account) {
        const std::lock_guard lock(mutex_);
        is_shared_ |= !accounts_.empty();
        if (!failure_) accounts_.push_back(&account);
        return !failure_;
    }

    void leave(Account& account) {
        cancel(account);
        std::unique_lock lock(mutex_);
        account.changed.wait(lock, [&] { return account.unfinished == 0; });
        std::erase(accounts_, &account);
    }

    void submit(Account& account, TaskPointer task) {
        const std::lock_guard lock(mutex_);
        throw_if_ended(account);
        account.count(1);
        waiting_.push_back({&account, std::move(task), {}, {}, FrameId::none()});
        post_waiting();
    }

    void close(Account& account) {
        const std::lock_guard lock(mutex_);
        account.is_closed = true;
        account.changed.notify_all();
    }

    // Its frames on the board go on to their end, unless no client is left to wait for any.
    void cancel(Account& account) {
        const std::lock_guard lock(mutex_);
        account.is_cancelled = true;
        account.count(-int(waiting_.remove_if([&](const Entry& entry) { return entry.account == &account; })));
        account.changed.notify_all();
        if (!posted_.empty() && std::ranges::all_of(accounts_, &Account::is_cancelled))
            halt(std::make_exception_ptr(compute::Cancelled()));
    }

    std::vector<TaskPointer> take_decided(Account& account, size_t most) {
        std::unique_lock lock(mutex_);
        account.changed.wait(lock, [&] {
            return failure_ || account.is_cancelled || !account.decided.empty() ||
                   (account.is_closed && account.unfinished == 0);
        });
        throw_if_ended(account);
        std::vector<TaskPointer> tasks;
        for (; tasks.size() < most && !account.decided.empty(); account.decided.pop_front())
            tasks.push_back(std::move(account.decided.front()));
        return tasks;
    }

private:
    struct Entry {
        Account* account;
        TaskPointer task;  // until it is decided
        std::shared_ptr<CodingBuffers> coding;
        std::shared_ptr<ReferenceBuffers> output;
        FrameId id;
    };

    void throw_if_ended(const Account& account) const {
        if (account.is_cancelled) throw compute::Cancelled();
        if (failure_) std::rethrow_exception(failure_);
    }

    void halt(std::exception_ptr cause) {
        if (!failure_) failure_ = std::move(cause);
        board_.stop(launch_number_);
        has_work_.notify_all();
        for (Account* account : accounts_) account->changed.notify_all();
    }

    // CUDA does not promise a kernel the memory that is allocated while it runs, so such frames wait for the next.
    void post_waiting() {
        if (waiting_.empty()) return;
        if (launch_epoch_ && *launch_epoch_ != device_.memory_epoch()) return board_.stop(launch_number_);
        while (!waiting_.empty() && !failure_) {
            Entry& entry = waiting_.front();
            const std::optional<FrameId> id = board_.post({links_of(*entry.task), entry.task->job});
            if (!id) return;
            entry.id = *id;
            entry.coding = entry.task->coding;
            entry.output = entry.task->output;
            if (entry.output) entry.output->maker = *id;
            if (posted_.empty()) has_work_.notify_all();
            posted_.splice(posted_.end(), waiting_, waiting_.begin());
        }
    }

    void collect() {
        posted_.remove_if([&](Entry& entry) {
            const SlotNews news = board_.news_of(entry.id);
            Account& account = *entry.account;
            if (entry.task && (account.needs_pictures ? news.finished : news.decided) != 0) {
                entry.task->references.clear();
                account.decided.push_back(std::move(entry.task));
                account.changed.notify_all();
            }
            if (news.finished == 0) return false;
            if (entry.output) entry.output->maker = FrameId::none();
            board_.free_slot(entry.id);
            account.count(-1);
            return true;
        });
        post_waiting();
    }

    bool await_work(std::unique_lock<std::mutex>& lock) {
        has_work_.wait(lock, [&] { return failure_ || !posted_.empty(); });
        return !failure_;
    }

    void launch_while_needed() {
        std::unique_lock lock(mutex_);
        try {
            for (; await_work(lock); collect()) {
                const uint32_t number = ++launch_number_;
                launch_polls_ = 0;
                launch_epoch_ = device_.memory_epoch();
                lock.unlock();
                board_.run(number);
                lock.lock();
                launch_epoch_.reset();
            }
        } catch (...) {
            if (!lock) lock.lock();
            halt(std::current_exception());
        }
        // No kernel runs any more, so the clients may go.
        posted_.splice(posted_.end(), waiting_);
        for (const Entry& entry : posted_) entry.account->count(-1);
        posted_.clear();
    }

    // Counting polls, not time, forgives a process that was suspended.
    void watch() {
        std::unique_lock lock(mutex_);
        uint32_t heartbeat = 0;
        for (int64_t quiet_polls = 0; await_work(lock);) {
            collect();
            const int polls = posted_.size() > crowd ? polls_at_once_in_a_crowd : 1;
            quiet_polls = std::exchange(heartbeat, board_.heartbeat()) == heartbeat ? quiet_polls + polls : 0;
            if (quiet_polls > patience / poll_interval)
                halt(std::make_exception_ptr(std::runtime_error("the encoder's wavefront has stalled")));
            launch_polls_ += polls;
            if (launch_polls_ > longest_shared_launch / poll_interval && is_shared_) board_.stop(launch_number_);
            has_work_.wait_for(lock, polls * poll_interval);
        }
    }

    std::unique_ptr<compute::Device> own_device_;
    compute::Device& device_;
    BoardKeeper board_;
    std::mutex mutex_;
    std::condition_variable has_work_;
    std::vector<Account*> accounts_;
    std::list<Entry> waiting_;  // for room on the board
    std::list<Entry> posted_;
    uint32_t launch_number_ = 0;
    std::optional<uint64_t> launch_epoch_;  // of the device's memory, while a kernel runs
    int64_t launch_polls_ = 0;
    bool is_shared_ = false;
    std::exception_ptr failure_;
    std::jthread launcher_{[this] { launch_while_needed(); }};
    std::jthread watcher_{[this] { watch(); }};
};

WavefrontClient::WavefrontClient(compute::Device& device, bool needs_pictures)
    : account_(std::make_unique<Account>(needs_pictures)) {
    static std::mutex mutex;
    static std::map<std::pair<void*, int>, std::weak_ptr<Wavefront>> by_device;
    const std::lock_guard lock(mutex);
    std::weak_ptr<Wavefront>& shared = by_device[{device.cuda_context(), device.processors()}];
    std::unique_ptr<compute::Device> lasting = device.share();
    const bool is_shared = lasting != nullptr;
    if (is_shared) wavefront_ = shared.lock();
    if (wavefront_ && wavefront_->join(*account_)) return;
    wavefront_ = std::make_shared<Wavefront>(std::move(lasting), device);
    wavefront_->join(*account_);
    if (is_shared) shared = wavefront_;
}

WavefrontClient::~WavefrontClient() { wavefront_->leave(*account_); }

void WavefrontClient::submit(TaskPointer task) { wavefront_->submit(*account_, std::move(task)); }
void WavefrontClient::close() { wavefront_->close(*account_); }
void WavefrontClient::cancel() { wavefront_->cancel(*account_); }
double WavefrontClient::busy_seconds() const { return account_->busy.seconds(); }

std::vector<TaskPointer> WavefrontClient::take_decided(size_t most) {
    return wavefront_->take_decided(*account_, most);
}

}  // namespace warp264::encoder
