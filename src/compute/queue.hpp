#pragma once
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

namespace warp264::compute {

// The work was told to stop, or another of its stages has failed.
struct Cancelled : std::runtime_error {
    Cancelled() : std::runtime_error("interrupted") {}
};

// A bounded queue between threads.
template <class T>
class Queue {
public:
    explicit Queue(size_t capacity, int producers = 1) : capacity_(capacity), producers_(producers) {}

    void push(T item) {
        std::unique_lock lock(mutex_);
        has_room_.wait(lock, [&] { return cancelled_ || items_.size() < capacity_; });
        if (cancelled_) throw Cancelled();
        items_.push_back(std::move(item));
        has_news_.notify_one();
    }

    // Gives nothing once every producer has closed the queue and it is empty.
    std::optional<T> pop() {
        std::unique_lock lock(mutex_);
        has_news_.wait(lock, [&] { return cancelled_ || !items_.empty() || producers_ == 0; });
        if (cancelled_) throw Cancelled();
        if (items_.empty()) return std::nullopt;
        std::optional<T> item(std::move(items_.front()));
        items_.pop_front();
        // Waking a producer for every item would cost the consumer a system call each time.
        if (items_.size() <= capacity_ / 2) has_room_.notify_all();
        return item;
    }

    // Like `pop`, with whatever else is waiting, up to `most` items. Empty at the end.
    std::vector<T> pop_some(size_t most) {
        std::vector<T> some;
        if (std::optional<T> first = pop()) some.push_back(std::move(*first));
        const std::lock_guard lock(mutex_);
        for (; !some.empty() && some.size() < most && !items_.empty(); items_.pop_front())
            some.push_back(std::move(items_.front()));
        has_room_.notify_all();
        return some;
    }

    void close() {
        const std::lock_guard lock(mutex_);
        --producers_;
        has_news_.notify_all();
    }

    // From now on `push` and `pop` throw Cancelled, also where they are waiting.
    void cancel() {
        const std::lock_guard lock(mutex_);
        cancelled_ = true;
        has_news_.notify_all();
        has_room_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable has_room_;
    std::condition_variable has_news_;
    std::deque<T> items_;
    size_t capacity_;
    int producers_;
    bool cancelled_ = false;
};

}  // namespace warp264::compute
