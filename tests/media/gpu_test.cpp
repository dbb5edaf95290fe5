// Real clips on a real GPU. WARP264_CLIPS names their folder; WARP264_FRAMES caps the frames of each that are encoded,
// and WARP264_RUNS sets how often.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "../core/round_trip.hpp"
#include "encoder/encoder.hpp"
#include "media/clip.hpp"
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
