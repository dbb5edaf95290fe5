#pragma once
#include <chrono>
#include <cstdint>

namespace warp264::media {

// Tells whether a reader spent most of its time waiting, over its last thousand pictures. The first thousand say
// nothing, since decoders are still being opened.
class WaitMeter {
public:
    using Clock = std::chrono::steady_clock;

    void note_picture(Clock::time_point asked, Clock::time_point given) {
        constexpr int span = 1000;
        waited_ += given - asked;
        if (++pictures_ % span != 0) return;
        mostly_waits_ = pictures_ > span && 2 * waited_ > given - start_;
        start_ = given;
        waited_ = {};
    }

    [[nodiscard]] bool mostly_waits() const { return mostly_waits_; }

private:
    int64_t pictures_ = 0;
    Clock::time_point start_;
    Clock::duration waited_{};
    bool mostly_waits_ = false;
};

}  // namespace warp264::media
