#pragma once
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "compute/queue.hpp"

namespace warp264::compute {

// Lends out objects that are slow to make, and on a GPU stall all work when freed. It must outlive its loans.
// Safe to share between threads.
template <class T>
class Pool {
public:
    explicit Pool(std::function<T()> make, size_t most = SIZE_MAX) : make_(std::move(make)), unmade_(most) {}

    // Waits if the most that there may be are all lent. The object comes back, as it was left, when the last pointer
    // to it goes.
    std::shared_ptr<T> take() {
        std::unique_ptr<T> item = pop();
        if (!item) item = std::make_unique<T>(make_());
        return {item.release(), [this](T* returned) {
                    const std::lock_guard lock(mutex_);
                    idle_.emplace_back(returned);
                    changed_.notify_one();
                }};
    }

    // From now on `take` throws Cancelled, also where it is waiting.
    void cancel() {
        const std::lock_guard lock(mutex_);
        cancelled_ = true;
        changed_.notify_all();
    }

private:
    // Null if one is to be made.
    std::unique_ptr<T> pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return cancelled_ || !idle_.empty() || unmade_ > 0; });
        if (cancelled_) throw Cancelled();
        if (idle_.empty()) {
            --unmade_;
            return nullptr;
        }
        std::unique_ptr<T> item = std::move(idle_.back());
        idle_.pop_back();
        return item;
    }

    std::function<T()> make_;
    size_t unmade_;
    bool cancelled_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace warp264::compute
