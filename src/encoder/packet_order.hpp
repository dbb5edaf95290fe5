#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "compute/queue.hpp"
#include "encoder/encoder.hpp"

namespace warp264::encoder {

// Takes packets as they get done and passes them on in coding order. Safe to share between threads.
class PacketOrder {
public:
    explicit PacketOrder(std::function<void(Packet&&)> deliver) : deliver_(std::move(deliver)) {}

    void add(int64_t coding_number, Packet packet) {
        std::unique_lock lock(mutex_);
        early_.emplace(coding_number, std::move(packet));
        // Only the thread that holds the next packet gets past this, so deliveries cannot overlap.
        while (auto next = early_.extract(delivered_)) {
            lock.unlock();
            deliver_(std::move(next.mapped()));
            lock.lock();
            ++delivered_;
            changed_.notify_all();
        }
    }

    void await_delivery_of(int64_t count) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return cancelled_ || delivered_ >= count; });
        if (cancelled_) throw compute::Cancelled();
    }

    void cancel() {
        const std::lock_guard lock(mutex_);
        cancelled_ = true;
        changed_.notify_all();
    }

private:
    std::function<void(Packet&&)> deliver_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<int64_t, Packet> early_;
    int64_t delivered_ = 0;
    bool cancelled_ = false;
};

}  // namespace warp264::encoder
