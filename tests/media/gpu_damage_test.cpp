// Damage inside a picture, on a real GPU. WARP264_LONG_CLIP names a clip with closed GOPs, times and 8 bits, and with
// 3,000 frames or more, for NVDEC to come back.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "../core/round_trip.hpp"
#include "media/ffmpeg.hpp"
#include "media/input.hpp"
#include "media/video_decoder.hpp"

namespace warp264::media {
namespace {

// A clip's pictures by their times, with the data of the packet `hit` spoilt.
struct Decoded {
    Decoded(const std::string& path, compute::Device& device, std::optional<int64_t> budget, int seed = 0,
            int hit = -1) {
        Warnings warnings;
        Input input(path, warnings);
        int packets = 0;
        const auto read = [&] {
            std::optional<Packet> packet = input.read_video();
            if (packet && packets++ == hit) spoil(*packet->data, seed);
            return packet;
        };
        VideoDecoder decoder(input.tracks()[video_track], read, device, warnings, budget);
        while (const Handle<AVFrame> picture = decoder.next()) {
            is_on_gpu = picture->format == AV_PIX_FMT_CUDA;
            sums[picture->pts] = sum_of_luma(is_on_gpu ? *download(*picture) : *picture);
            if (is_key(*picture)) keys.insert(picture->pts);
        }
        name = decoder.name();
        codec = input.tracks()[video_track].parameters->codec_id;
        is_damaged = warnings.damaged();
    }

    void spoil(AVPacket& packet, int seed) {
        check(av_packet_make_writable(&packet), "copy a packet");
        std::mt19937 chance(seed);
        const size_t first = packet.size / 2 + chance() % (packet.size / 2);
        for (uint8_t& byte : std::span(packet.data, packet.size).subspan(first, 1 + chance() % (packet.size - first)))
            byte = std::array<uint8_t, 3>{0, 0xff, uint8_t(chance())}[seed % 3];
        spoilt_time = packet.pts;
    }

    static size_t sum_of_luma(const AVFrame& picture) {
        size_t sum = 0;
        for (int y = 0; y < picture.height; ++y) {
            const auto* row = reinterpret_cast<const char*>(picture.data[0]) + ptrdiff_t{y} * picture.linesize[0];
            sum = 31 * sum + std::hash<std::string_view>()({row, size_t(picture.width)});
        }
        return sum;
    }

    std::map<int64_t, size_t> sums;
    std::set<int64_t> keys;
    int64_t spoilt_time = 0;
    std::string name;
    AVCodecID codec;
    bool is_damaged = false;
    bool is_on_gpu = false;  // the last picture
};

// The standards do not fix a damaged picture, and two runs of FFmpeg's decoder can differ in it.
void compare(const Decoded& runs, const Decoded& one, const Decoded& clean) {
    const bool is_nvdec = runs.name == "nvdec";
    EXPECT_TRUE(is_nvdec || runs.is_damaged);
    EXPECT_TRUE(runs.is_on_gpu);
    ASSERT_EQ(runs.sums.size(), one.sums.size());
    const auto gop_of = [&](int64_t time) { return clean.keys.upper_bound(time); };
    for (const auto& [time, sum] : runs.sums) {
        ASSERT_TRUE(one.sums.contains(time)) << time;
        const bool is_spoilt = gop_of(time) == gop_of(runs.spoilt_time);
        // With many threads, FFmpeg's decoder of H.264 can leave a faint trace of damage in the next GOP too.
        const bool is_next = time > runs.spoilt_time && std::prev(gop_of(time)) == gop_of(runs.spoilt_time);
        if ((is_spoilt || is_next) && !is_nvdec) continue;
        ASSERT_EQ(sum, (is_spoilt ? one : clean).sums.at(time)) << time;
    }
}

TEST(GpuDamage, GivesWhatOneDecoderGives) {
    const auto gpu = test::gpu_if_any();
    const char* path = std::getenv("WARP264_LONG_CLIP");
    if (!gpu || path == nullptr) GTEST_SKIP() << "no GPU, or WARP264_LONG_CLIP does not name a clip";
    const auto cpu = compute::open_cpu();
    const Decoded clean(path, *cpu, std::nullopt);
    constexpr int trials = 6;
    int handed_over = 0;
    for (int seed = 1; seed <= trials; ++seed) {
        SCOPED_TRACE(seed);
        const int hit = int(clean.sums.size() / 8 + std::mt19937(seed)() % (clean.sums.size() / 8));
        const Decoded runs(path, *gpu, std::nullopt, seed, hit);
        const bool is_nvdec = runs.name == "nvdec";
        compare(runs, Decoded(path, is_nvdec ? *gpu : *cpu, 0, seed, hit), clean);
        handed_over += !is_nvdec;
    }
    const bool has_status = clean.codec == AV_CODEC_ID_H264 || clean.codec == AV_CODEC_ID_HEVC;
    EXPECT_TRUE(handed_over > 0 || !has_status);
    fmt::print("the CPU took over in {} of {} trials\n", handed_over, trials);
}

}  // namespace
}  // namespace warp264::media
