#include <gtest/gtest.h>

#include "media/frame_clock.hpp"
#include "media/timeline.hpp"

namespace warp264::media {
namespace {

constexpr int64_t second = 1'000'000;
constexpr int64_t packet = 40'000;

TEST(FrameClock, KeepsUnevenTimes) {
    FrameClock clock({1, 90000}, {30, 1});
    for (const int64_t pts : {0, 3000, 3001, 50000}) EXPECT_EQ(clock.next(pts, 0).pts, pts);
}

TEST(FrameClock, CountsFramesWithoutTimesAndDoesNotDrift) {
    FrameClock clock({1, 1000}, {24000, 1001});
    for (int frame = 0; frame < 24000; ++frame) clock.next(std::nullopt, 0);
    EXPECT_EQ(clock.next(std::nullopt, 0).pts, int64_t{1001} * clock.time_base().denominator);
}

TEST(FrameClock, RepairsRepeatedAndBackwardTimesWithoutMovingLaterFrames) {
    FrameClock clock({1, 25}, {25, 1});
    int64_t previous = -1;
    for (const int64_t pts : {0, 1, 1, 0, 2}) {
        const FrameTime time = clock.next(pts, 1);
        EXPECT_GT(time.pts, previous);
        previous = time.pts;
    }
    EXPECT_EQ(previous * 25, 2 * clock.time_base().denominator);
}

TEST(Timeline, StartsAtZero) {
    Timeline timeline(2, 100 * second, true);
    EXPECT_EQ(timeline.offset_for(0, 100 * second, packet), -100 * second);
    EXPECT_EQ(timeline.offset_for(1, std::nullopt, packet), -100 * second);
}

TEST(Timeline, MovesAllTracksAlikeAtAJoin) {
    for (const int64_t restart : {int64_t{0}, 5000 * second}) {
        Timeline timeline(2, 0, true);
        for (int64_t time = 0; time < 2 * second; time += packet) timeline.offset_for(0, time, packet);
        timeline.offset_for(1, 2 * second - packet, packet);
        EXPECT_EQ(timeline.offset_for(0, restart, packet), 2 * second - restart);
        EXPECT_EQ(timeline.offset_for(1, 2 * second, packet), 0) << "a late packet from before the join";
        EXPECT_EQ(timeline.offset_for(1, restart + 123, packet), 2 * second - restart);
    }
}

TEST(Timeline, KeepsAPauseInOneTrack) {
    Timeline timeline(2, 0, true);
    timeline.offset_for(1, 0, packet);
    for (int64_t time = 0; time < 60 * second; time += packet) timeline.offset_for(0, time, packet);
    EXPECT_EQ(timeline.offset_for(1, 60 * second, packet), 0);
}

TEST(Timeline, KeepsAnyPauseWhereTheClockCannotJump) {
    Timeline timeline(1, 0, false);
    timeline.offset_for(0, 0, packet);
    EXPECT_EQ(timeline.offset_for(0, 3600 * second, packet), 0);
}

}  // namespace
}  // namespace warp264::media
