// Real clips on a real GPU. WARP264_CLIPS names their folder; WARP264_FRAMES caps the frames of each that are encoded,
// and WARP264_RUNS sets how often.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "encoder/encoder.hpp"
#include "media/clip.hpp"
#include "media/input.hpp"
#include "media/video_source.hpp"

namespace warp264::media {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<uint8_t>;

size_t setting(const char* variable, size_t otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoul(text) : otherwise;
}

struct Reader {
    Reader(const fs::path& path, compute::Device& device, bool on_device)
        : input(path, warnings),
          source(
              input.tracks()[video_track], [this] { return input.read_video(); }, device, {.on_device = on_device},
              warnings) {}

    Warnings warnings;
    Input input;
    VideoSource source;
};

// The picture as packed I420, wherever it is. On the GPU, it is read in the order of its producer, as the encoder does.
Bytes samples_of(const Frame& frame, const h264::VideoFormat& format, compute::Stream& host_stream) {
    const picture::View view = frame.view();
    compute::Stream& stream = view.on_device ? *frame.producer : host_stream;
    const size_t width = format.width, height = format.height, luma = width * height;
    Bytes packed(luma * 3 / 2), pairs(luma / 2);
    stream.copy_rows(packed.data(), width, view.planes[0], view.pitches[0], width, height);
    if (view.layout == picture::View::Layout::i420) {
        for (const int plane : {1, 2})
            stream.copy_rows(&packed[luma + (plane - 1) * luma / 4], width / 2, view.planes[plane], view.pitches[plane],
                             width / 2, height / 2);
        return packed;
    }
    stream.copy_rows(pairs.data(), width, view.planes[1], view.pitches[1], width, height / 2);
    stream.wait();
    for (size_t i = 0; i < pairs.size(); ++i) packed[luma + i % 2 * luma / 4 + i / 2] = pairs[i];
    return packed;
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
    Reader reader(path, device, true);
    Recorder recorder(device, reader.source.format());
    for (size_t frame = 0; frame < frames; ++frame) recorder.send(reader.source.next().value());
    return recorder.finish();
}

class GpuClips : public testing::Test {
protected:
    void SetUp() override {
        try {
            gpu = compute::open_cuda(0);
        } catch (const std::runtime_error& error) {
            GTEST_SKIP() << "no GPU: " << error.what();
        }
        const char* folder = std::getenv("WARP264_CLIPS");
        if (folder == nullptr) GTEST_SKIP() << "WARP264_CLIPS does not name a folder of clips";
        for (const auto& entry : fs::directory_iterator(folder))
            if (entry.is_regular_file() && entry.path().extension() != ".md") clips.push_back(entry.path());
        std::ranges::sort(clips);
        ASSERT_FALSE(clips.empty());
    }

    // Returns whether NVDEC did the work.
    bool compare_decoders(const fs::path& path, bool on_device) {
        Reader expected(path, *cpu, false), actual(path, *gpu, on_device);
        const auto stream = cpu->make_stream();
        int frames = 0, different = 0, on_gpu = 0;
        while (const auto want = expected.source.next()) {
            const auto got = actual.source.next();
            if (!got) throw std::runtime_error(fmt::format("the GPU's decoder ended after {} frames", frames));
            EXPECT_EQ(got->time.pts, want->time.pts);
            different += samples_of(*got, actual.source.format(), *stream) !=
                         samples_of(*want, expected.source.format(), *stream);
            on_gpu += got->view().on_device;
            ++frames;
        }
        EXPECT_FALSE(actual.source.next().has_value());
        EXPECT_EQ(different, 0);
        fmt::print("{}: {} decoded {} frames, {} stayed on the GPU, {} differ\n", path.filename().string(),
                   actual.source.uses_nvdec() ? "NVDEC" : "the CPU", frames, on_gpu, different);
        return actual.source.uses_nvdec();
    }

    std::unique_ptr<compute::Device> gpu;
    std::unique_ptr<compute::Device> cpu = compute::open_cpu();
    std::vector<fs::path> clips;
};

TEST_F(GpuClips, NvdecGivesThePicturesOfTheCpuDecoder) {
    int decoded_by_nvdec = 0;
    for (const fs::path& path : clips) {
        SCOPED_TRACE(path);
        for (const bool on_device : {true, false}) decoded_by_nvdec += compare_decoders(path, on_device);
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
