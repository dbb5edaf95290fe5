// Runs that are decoded side by side must give the pictures of one decoder. Here the decoders are the CPU's.
#include "media/parallel_decoder.hpp"

#include <fstream>
#include <thread>
#include <tuple>
#include <utility>

#include "media/cpu_decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/input.hpp"
#include "scratch.hpp"

namespace warp264::media {
namespace {

class SlowDecoder final : public CpuDecoder {
public:
    using CpuDecoder::CpuDecoder;
    Handle<AVFrame> detach(Handle<AVFrame> picture) override {
        std::this_thread::sleep_for(std::chrono::microseconds(200));  // A reader that never waits adds no decoder.
        return picture;
    }
};

using Picture = std::pair<int64_t, std::string>;  // its time and its luma

Picture describe(const AVFrame& frame) {
    Picture picture{frame.best_effort_timestamp, {}};
    for (int y = 0; y < frame.height; ++y)
        picture.second.append(reinterpret_cast<const char*>(frame.data[0]) + y * frame.linesize[0], frame.width);
    return picture;
}

struct Decoding {
    explicit Decoding(const char* name, bool thins = false) : input(name, warnings), thins(thins) {}

    Handle<AVPacket> read() {
        auto packet = input.read_video();
        if (packet && thins) drop_repeated_parameter_sets(*packet->data);
        return packet ? std::move(packet->data) : nullptr;
    }

    // As if the encoder had sent them only when they change.
    void drop_repeated_parameter_sets(AVPacket& packet) {
        using namespace std::string_view_literals;
        const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
        const size_t slice = bytes.find("\0\0\1\x65"sv);
        if (slice == std::string_view::npos) return;
        const std::string sps(bytes.substr(bytes.find("\0\0\1\x67"sv), 12));
        if (std::exchange(latest_sps, sps) != sps) return;
        packet.data += slice;
        packet.size -= int(slice);
    }

    void run_alone() {
        const CpuDecoder decoder(track(), 1);
        const auto frame = own(av_frame_alloc());
        for (bool more = true; more;) {
            const Handle<AVPacket> packet = read();
            more = packet != nullptr;
            avcodec_send_packet(&decoder.codec(), packet.get());
            while (avcodec_receive_frame(&decoder.codec(), frame.get()) == 0) pictures.push_back(describe(*frame));
        }
    }

    void run_side_by_side(const ParallelDecoder::Plan& plan, int further_threads = 3) {
        ParallelDecoder decoder(
            track(), [&] { return read(); },
            [&](int) { return std::make_unique<SlowDecoder>(track(), decoders++ == 0 ? 3 : further_threads); }, plan);
        while (const auto frame = decoder.next()) pictures.push_back(describe(*frame));
        has_failed = decoder.has_failed();
        EXPECT_EQ(decoder.decoders(), decoders);
    }

    [[nodiscard]] const Track& track() const { return input.tracks()[video_track]; }

    Warnings warnings;
    Input input;
    bool thins;
    std::string latest_sps;
    std::vector<Picture> pictures;
    bool has_failed = false;
    int decoders = 0;
};

class SideBySide : public test::InScratchFolder {
protected:
    static void make(std::string_view options, std::string_view size = "96x64") {
        ffmpeg(fmt::format("-f lavfi -i testsrc2=s={}:d=8 -g 20 {}", size, options));
    }

    // Returns the most decoders that were used.
    static int compare(const char* name, bool thins = false) {
        Decoding expected(name);
        expected.run_alone();
        EXPECT_GE(expected.pictures.size(), 150) << name;
        int decoders = 0;
        // With ample and with scarce memory, and with runs that are shorter than a decoder's delay. Further decoders
        // have frame threads, or none.
        for (const auto& [pictures, shortest_run, threads] :
             {std::tuple(200, 16, 3), std::tuple(20, 16, 3), std::tuple(200, 1, 3), std::tuple(200, 16, 1),
              std::tuple(20, 16, 1), std::tuple(200, 1, 1)}) {
            Decoding actual(name, thins);
            actual.run_side_by_side({4, int64_t{pictures} * 96 * 96, 0, shortest_run, 1}, threads);
            EXPECT_FALSE(actual.has_failed) << name;
            EXPECT_TRUE(actual.pictures == expected.pictures) << name << ": " << actual.pictures.size() << " pictures";
            decoders = std::max(decoders, actual.decoders);
        }
        return decoders;
    }

    const std::string hevc = "-c:v libx265 -preset ultrafast -x265-params log-level=error:pools=none:";
};

TEST_F(SideBySide, StreamsWithSeamsUseSeveralDecoders) {
    make("closed.mp4");
    make("-c:v libx264 -bf 0 closed.ts");
    make("-g 3 short.mkv");
    make(hevc + "open-gop=1 leading.mp4");
    make(hevc + "open-gop=1 leading.ts");
    make(hevc + "open-gop=0:radl=2:scenecut=0:min-keyint=20 decodable_leading.mkv");
    make("-c:v libvpx-vp9 -deadline realtime vp9.webm");
    make("-c:v libsvtav1 -preset 12 -svtav1-params film-grain=8 av1.mp4");
    make("-c:v libaom-av1 -cpu-used 8 av1.mkv");
    ffmpeg("-ss 0.5 -i closed.mp4 -c copy edit_list.mp4");
    for (const char* name : {"closed.mp4", "closed.ts", "short.mkv", "leading.mp4", "leading.ts",
                             "decodable_leading.mkv", "vp9.webm", "av1.mp4", "av1.mkv", "edit_list.mp4"})
        EXPECT_GT(compare(name), 1) << name;
}

TEST_F(SideBySide, AShortStreamGetsOnlyTheEagerDecoders) {
    make("in.mp4");
    Decoding decoding("in.mp4");
    decoding.run_side_by_side({4, 200 * 96 * 96, 0, 16, 1, 2});
    EXPECT_EQ(decoding.decoders, 2);
}

TEST(WaitMeter, JudgesByTheLastThousandPicturesButNotByTheFirst) {
    WaitMeter meter;
    WaitMeter::Clock::time_point now;
    const auto after_a_thousand = [&](int waiting_percent) {
        for (int picture = 0; picture < 1000; ++picture, now += std::chrono::microseconds(100))
            meter.note_picture(now, now + std::chrono::microseconds(waiting_percent));
        return meter.mostly_waits();
    };
    EXPECT_FALSE(after_a_thousand(99));
    EXPECT_FALSE(after_a_thousand(45));
    EXPECT_TRUE(after_a_thousand(55));
    EXPECT_FALSE(after_a_thousand(45));
}

TEST_F(SideBySide, KeyFramesThatAreNoSeamsAreReadThrough) {
    make("-x264-params open-gop=1:b-adapt=0:bframes=5:scenecut=0 open.mp4");
    make("-bf 0 -intra-refresh 1 refresh.mkv");
    make("-g 1000 -sc_threshold 0 single.mp4");
    make("no_times.264");
    make("-c:v libsvtav1 -preset 12 -svtav1-params irefresh-type=1 intra_only.mkv");
    for (const char* name : {"intra_only.mkv", "open.mp4", "refresh.mkv", "single.mp4", "no_times.264"})
        EXPECT_EQ(compare(name), 1) << name;
}

TEST_F(SideBySide, ParameterSetsThatChangeReachEveryDecoder) {
    make("-c:v libx264 -crf 20 a.ts");
    make("-c:v libx264 -crf 30 -coder cavlc -refs 1 b.ts", "128x80");
    std::ofstream("list") << "file a.ts\nfile b.ts\nfile a.ts\n";
    ffmpeg("-f concat -i list -c copy joined.ts");
    EXPECT_GT(compare("joined.ts", true), 1);
}

TEST_F(SideBySide, DamageEndsInFailureAfterRightPicturesOnly) {
    make("clean.mkv");
    Decoding clean("clean.mkv");
    clean.run_alone();
    for (const int lost : {20, 40, 61, 120}) {
        ffmpeg(fmt::format("-i clean.mkv -c copy -bsf:v 'noise=amount=if(eq(n\\,{})\\,3\\,0)' damaged.mkv", lost));
        Decoding actual("damaged.mkv");
        actual.run_side_by_side({4, 200 * 96 * 96, 0, 16, 1});
        EXPECT_TRUE(actual.has_failed) << lost;
        EXPECT_NEAR(actual.pictures.size(), lost - 5, 7);
        EXPECT_TRUE(std::equal(actual.pictures.begin(), actual.pictures.end(), clean.pictures.begin())) << lost;
    }
}

}  // namespace
}  // namespace warp264::media
