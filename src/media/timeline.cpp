#include "media/timeline.hpp"

#include <algorithm>

namespace warp264::media {
namespace {

constexpr int64_t longest_step_back = 300'000;
constexpr int64_t longest_pause = 10'000'000;
constexpr int64_t longest_skew = 1'000'000;  // between the ends of two tracks at a join

}  // namespace

Timeline::Timeline(size_t tracks, int64_t start, bool may_jump)
    : lanes_(tracks, Lane{-start, std::nullopt}), newest_offset_(-start), may_jump_(may_jump) {}

bool Timeline::continues(const Lane& lane, int64_t time, int64_t overlap) const {
    return (!lane.end || time >= *lane.end - overlap) && (!now_ || time <= *now_ + longest_pause);
}

int64_t Timeline::offset_for(size_t track, std::optional<int64_t> dts, int64_t duration) {
    Lane& lane = lanes_[track];
    if (!lane.end) lane.offset = newest_offset_;
    if (!dts) return lane.offset;
    if (may_jump_ && !continues(lane, *dts + lane.offset, longest_step_back)) {
        // The first track to meet a jump decides how far to move; the others follow, and so stay in sync.
        const bool follows = lane.offset != newest_offset_ && continues(lane, *dts + newest_offset_, longest_skew);
        if (!follows) newest_offset_ = lane.end.value_or(now()) - *dts;
        if (newest_offset_ > lane.offset) latest_restart_ = now();
        lane.offset = newest_offset_;
    }
    const int64_t end = *dts + lane.offset + duration;
    lane.end = end;
    now_ = std::max(now_.value_or(end), end);
    return lane.offset;
}

}  // namespace warp264::media
