#pragma once
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace warp264::compute {

// Lends out objects that are slow to make, and on a GPU stall all work when freed. It must outlive its loans.
// Safe to share between threads.
template <class T>
class Pool {
public:
    explicit Pool(std::function<T()> make) : make_(std::move(make)) {}

    // The object comes back, as it was left, when the last pointer to it goes.
    std::shared_ptr<T> take() {
        std::unique_ptr<T> item = pop();
        if (!item) item = std::make_unique<T>(make_());
        return {item.release(), [this](T* returned) {
                    const std::lock_guard lock(mutex_);
                    idle_.emplace_back(returned);
                }};
    }

private:
    std::unique_ptr<T> pop() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty()) return nullptr;
        std::unique_ptr<T> item = std::move(idle_.back());
        idle_.pop_back();
        return item;
    }

    std::function<T()> make_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace warp264::compute
