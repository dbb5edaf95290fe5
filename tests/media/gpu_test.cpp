// Real clips on a real GPU. WARP264_CLIPS names their folder; WARP264_FRAMES caps the frames of each that are encoded,
// and WARP264_RUNS sets how often.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <ranges>
#include <set>

#include "../core/round_trip.hpp"
#include "encoder/encoder.hpp"
#include "media/clip.hpp"
#include "media/ffmpeg.hpp"
#include "reader.hpp"

namespace warp264::media {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<uint8_t>;

size_t setting(const char* variable, size_t otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoul(text) : otherwise;
}

class Recorder {
public:
    Recorder(compute::Device& device, const h264::VideoFormat& format)
        : encoder_(device, settings_for(format), {.on_packet = [this](encoder::Packet&& packet) {
                       bytes_.insert(bytes_.end(), packet.bytes.begin(), packet.bytes.end());
                   }}) {}

    void send(const Frame& frame) { encoder_.send(frame.view(), frame.time.pts, frame.time.duration, frame.producer); }

    Bytes finish() {
        encoder_.finish();
        bytes_.insert(bytes_.begin(), encoder_.parameter_sets().begin(), encoder_.parameter_sets().end());
        return bytes_;
    }

private:
    static encoder::Settings settings_for(const h264::VideoFormat& format) {
        encoder::Settings settings;
        settings.format = format;
        return settings;
    }

    Bytes bytes_;
    encoder::Encoder encoder_;
};

Bytes encode(const Clip& clip, compute::Device& device) {
    Recorder recorder(device, clip.format);
    for (const Frame& frame : clip.frames) recorder.send(frame);
    return recorder.finish();
}

Bytes decode_and_encode(const fs::path& path, size_t frames, compute::Device& device) {
    Reader reader(path, device);
    Recorder recorder(device, reader.source.format());
    for (size_t frame = 0; frame < frames; ++frame) recorder.send(reader.source.next().value());
    return recorder.finish();
}

// A clip's pictures by their times, with the data of the packet `hit` spoilt.
struct Decoded {
    Decoded(const fs::path& path, compute::Device& device, std::optional<int64_t> budget, int seed = 0, int hit = -1) {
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

class GpuClips : public testing::Test {
protected:
    void SetUp() override {
        if (!gpu) GTEST_SKIP() << "no GPU";
        const char* folder = std::getenv("WARP264_CLIPS");
        if (folder == nullptr) GTEST_SKIP() << "WARP264_CLIPS does not name a folder of clips";
        for (const auto& entry : fs::directory_iterator(folder))
            if (entry.is_regular_file() && entry.path().extension() != ".md") clips.push_back(entry.path());
        std::ranges::sort(clips);
        ASSERT_FALSE(clips.empty());
    }

    // Returns whether NVDEC did the work.
    bool compare_decoders(const fs::path& path) {
        Reader expected(path, *cpu, true), actual(path, *gpu, true);
        int frames = 0, different = 0, on_gpu = 0;
        while (const auto want = expected.source.next()) {
            const auto got = actual.source.next();
            if (!got) throw std::runtime_error(fmt::format("the GPU's decoder ended after {} frames", frames));
            EXPECT_EQ(got->time.pts, want->time.pts);
            different += samples_of(*got, actual.source.format()) != samples_of(*want, expected.source.format());
            on_gpu += got->view().on_device;
            ++frames;
        }
        EXPECT_FALSE(actual.source.next().has_value());
        EXPECT_EQ(different, 0);
        fmt::print("{}: {} decoded {} frames, {} stayed on the GPU, {} differ\n", path.filename().string(),
                   actual.source.decoder_name(), frames, on_gpu, different);
        return actual.source.decoder_name() == "nvdec";
    }

    std::unique_ptr<compute::Device> gpu = test::gpu_if_any();
    std::unique_ptr<compute::Device> cpu = compute::open_cpu();
    std::vector<fs::path> clips;
};

TEST_F(GpuClips, NvdecGivesThePicturesOfTheCpuDecoder) {
    int decoded_by_nvdec = 0;
    for (const fs::path& path : clips) {
        SCOPED_TRACE(path);
        decoded_by_nvdec += compare_decoders(path);
    }
    EXPECT_GT(decoded_by_nvdec, 0);
}

// The standards do not fix a damaged picture, and two runs of FFmpeg's decoder can differ in it. The clips must have
// closed GOPs, times and 8 bits, and 3,000 frames or more, for NVDEC to come back.
TEST_F(GpuClips, DamageGivesWhatOneDecoderGives) {
    const int trials = int(setting("WARP264_RUNS", 20));
    for (const fs::path& path : clips) {
        const Decoded clean(path, *cpu, std::nullopt);
        int handed_over = 0;
        for (int seed = 1; seed <= trials; ++seed) {
            SCOPED_TRACE(fmt::format("{}, seed {}", path.string(), seed));
            const int hit = int(clean.sums.size() / 8 + std::mt19937(seed)() % (clean.sums.size() / 8));
            const Decoded runs(path, *gpu, std::nullopt, seed, hit);
            const bool is_nvdec = runs.name == "nvdec";
            const Decoded one(path, is_nvdec ? *gpu : *cpu, 0, seed, hit);
            handed_over += !is_nvdec;
            EXPECT_TRUE(is_nvdec || runs.is_damaged);
            EXPECT_TRUE(runs.is_on_gpu);
            EXPECT_TRUE(std::ranges::equal(runs.sums | std::views::keys, one.sums | std::views::keys));
            const auto gop_of = [&](int64_t time) { return clean.keys.upper_bound(time); };
            for (const auto& [time, sum] : runs.sums) {
                const bool is_spoilt = gop_of(time) == gop_of(runs.spoilt_time);
                // With many threads, FFmpeg's decoder of H.264 can leave a faint trace of damage in the next GOP too.
                const bool is_next = time > runs.spoilt_time && std::prev(gop_of(time)) == gop_of(runs.spoilt_time);
                if ((is_spoilt || is_next) && !is_nvdec) continue;
                ASSERT_EQ(sum, (is_spoilt ? one : clean).sums.at(time)) << time;
            }
        }
        const bool has_status = clean.codec == AV_CODEC_ID_H264 || clean.codec == AV_CODEC_ID_HEVC;
        EXPECT_TRUE(handed_over > 0 || !has_status);
        fmt::print("{}: the CPU took over in {} of {} trials\n", path.filename().string(), handed_over, trials);
    }
}

TEST_F(GpuClips, EveryRunOnTheGpuGivesTheBytesOfTheCpu) {
    const size_t runs = setting("WARP264_RUNS", 20);
    for (const fs::path& path : clips) {
        SCOPED_TRACE(path);
        const Clip clip = read_clip(path, setting("WARP264_FRAMES", 1000));
        const Bytes expected = encode(clip, *cpu);
        size_t alike = 0;
        for (size_t run = 0; run < runs; ++run) alike += encode(clip, *gpu) == expected;
        EXPECT_EQ(alike, runs);
        // This also finds a surface that the decoder reuses before the encoder has copied it.
        const bool from_nvdec = decode_and_encode(path, clip.frames.size(), *gpu) == expected;
        EXPECT_TRUE(from_nvdec);
        fmt::print("{}: {} frames, {} bytes on the CPU; {} of {} GPU runs equal; straight from the decoder: {}\n",
                   path.filename().string(), clip.frames.size(), expected.size(), alike, runs,
                   from_nvdec ? "equal" : "DIFFERENT");
        std::fflush(stdout);
    }
}

}  // namespace
}  // namespace warp264::media
