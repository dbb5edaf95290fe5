// The number and the average rate of frames, on which a bitrate depends.
#include "media/frame_count.hpp"

#include "reader.hpp"
#include "scratch.hpp"

namespace warp264::media {
namespace {

class FrameCount : public test::InScratchFolder {
protected:
    struct Found {
        int64_t frames;
        double rate;
    };

    static Found find(const char* name, const Cut& cut, bool counted) {
        Warnings warnings;
        Input input(name, warnings);
        Track video = input.tracks()[video_track];
        if (counted) count_frames(name, cut, video, {});
        const auto cpu = compute::open_cpu(1);
        const VideoSource source(
            video, [&] { return input.read_video(); }, *cpu, {false, cut}, warnings);
        const Ratio rate = source.format().frame_rate;
        return {source.expected_frames(), static_cast<double>(rate.numerator) / rate.denominator};
    }
};

TEST_F(FrameCount, OfSteadyVideoFollowsFromItsHeadersAndTheCut) {
    ffmpeg("-f lavfi -i testsrc2=s=32x32:d=4 in.mp4 in.mkv in.ts in.264");
    for (const char* name : {"in.mp4", "in.mkv", "in.ts", "in.264"})
        for (const bool counted : {true, std::string_view(name) == "in.264"}) {
            SCOPED_TRACE(name);
            EXPECT_EQ(find(name, {}, counted).frames, 100);
            EXPECT_EQ(find(name, {1, 2.2}, counted).frames, 30);
            EXPECT_EQ(find(name, {3, 60}, counted).frames, 25);
            EXPECT_EQ(find(name, {}, counted).rate, 25);
        }
}

TEST_F(FrameCount, OfUnevenVideoIsMeasured) {
    ffmpeg("-f lavfi -i testsrc2=s=32x32:d=4 -vf 'setpts=PTS+gte(N\\,50)*5.94/TB' -fps_mode passthrough in.mkv");
    EXPECT_EQ(find("in.mkv", {}, true).frames, 100);
    EXPECT_NEAR(find("in.mkv", {}, true).rate, 10, 0.05);
    EXPECT_EQ(find("in.mkv", {0.4, 1.2}, true).rate, 25);
}

}  // namespace
}  // namespace warp264::media
