#pragma once
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "compute/queue.hpp"

namespace warp264::compute {

// Threads that fail together: the first exception is kept, and `cancel` must make all the others end.
class Crew {
public:
    explicit Crew(std::function<void()> cancel) : cancel_(std::move(cancel)) {}
    ~Crew() { cancel_(); }
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;

    void start(std::function<void()> work) {
        threads_.emplace_back([this, work = std::move(work)] {
            try {
                work();
            } catch (...) {
                fail(std::current_exception());
            }
        });
    }

    // Runs the caller's own part. If anything has failed, throws the first cause.
    void take_part(const std::function<void()>& work) {
        try {
            work();
        } catch (...) {
            fail(std::current_exception());
        }
        const std::lock_guard lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
    }

    void join() {
        take_part([&] { threads_.clear(); });
    }

private:
    void fail(std::exception_ptr failure) {
        {
            const std::lock_guard lock(mutex_);
            if (!failure_) failure_ = std::move(failure);
        }
        cancel_();
    }

    std::function<void()> cancel_;
    std::mutex mutex_;
    std::exception_ptr failure_;
    std::vector<std::jthread> threads_;
};

}  // namespace warp264::compute
