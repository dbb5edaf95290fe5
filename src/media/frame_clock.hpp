#pragma once
#include <cstdint>
#include <optional>

#include "media/track.hpp"

namespace warp264::media {

struct FrameTime {
    int64_t pts = 0;
    int64_t duration = 0;
};

// Gives every frame a time later than the one before: its own wherever that is usable.
class FrameClock {
public:
    FrameClock(Ratio input_time_base, Ratio frame_rate);

    // Of the results. Fine enough to fit a frame between two others, coarse enough for MP4's 32-bit durations.
    [[nodiscard]] Ratio time_base() const { return time_base_; }

    // The arguments are in the input's time base; a duration of 0 is unknown.
    FrameTime next(std::optional<int64_t> pts, int64_t duration);

private:
    [[nodiscard]] int64_t length_of(int64_t frames) const;

    Ratio input_time_base_;
    Ratio frame_rate_;
    Ratio time_base_;
    std::optional<int64_t> previous_;
    int64_t anchor_ = 0;  // Frames without a time count from here, so that rounding does not add up.
    int64_t frames_since_anchor_ = 0;
};

}  // namespace warp264::media
