#pragma once
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

namespace warp264::media {

// What the user should know about the input: parts that are damaged, or that the output lacks. Thread-safe.
class Warnings {
public:
    void add(std::string text) {
        const std::lock_guard lock(mutex_);
        texts_.push_back(std::move(text));
    }

    // Only the first damage is described, since more of it usually follows.
    void add_damage(double seconds) {
        if (!damaged_.exchange(true))
            add(fmt::format("damaged near {:.1f} s; all that could be decoded is kept", std::max(seconds, 0.0)));
    }

    [[nodiscard]] bool damaged() const { return damaged_; }

    [[nodiscard]] std::vector<std::string> texts() const {
        const std::lock_guard lock(mutex_);
        return texts_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::string> texts_;
    std::atomic<bool> damaged_ = false;
};

}  // namespace warp264::media
