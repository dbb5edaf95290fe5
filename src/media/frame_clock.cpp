#include "media/frame_clock.hpp"

#include <algorithm>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

int ticks_a_second(Ratio input_time_base) {
    constexpr int common = 120'000;  // a whole number of ticks a frame at 24, 25, 30 and 60 fps, also over 1.001
    int ticks = input_time_base.denominator;
    if (ticks <= 0 || ticks > common) return common;
    while (ticks < 10'000) ticks *= 2;
    return ticks;
}

}  // namespace

FrameClock::FrameClock(Ratio input_time_base, Ratio frame_rate)
    : input_time_base_(input_time_base), frame_rate_(frame_rate), time_base_{1, ticks_a_second(input_time_base)} {}

int64_t FrameClock::length_of(int64_t frames) const {
    return av_rescale_q(frames, av_inv_q(to_av(frame_rate_)), to_av(time_base_));
}

FrameTime FrameClock::next(std::optional<int64_t> pts, int64_t duration) {
    const auto rescale = [&](int64_t time) { return av_rescale_q(time, to_av(input_time_base_), to_av(time_base_)); };
    if (pts) {
        anchor_ = rescale(*pts);
        frames_since_anchor_ = 0;
    }
    int64_t time = anchor_ + length_of(frames_since_anchor_++);
    const int64_t millisecond = time_base_.denominator / 1000 + 1;  // the least step that Matroska can store
    if (previous_ && time <= *previous_) time = *previous_ + millisecond;
    previous_ = time;
    return {time, std::max<int64_t>(pts && duration > 0 ? rescale(duration) : length_of(1), 1)};
}

}  // namespace warp264::media
