// What NVDEC refuses or fails at must go to the CPU with no frame lost, repeated or moved.
#include <algorithm>
#include <fstream>

#include "../media/reader.hpp"
#include "../media/scratch.hpp"
#include "../media/wrapped_cpu.hpp"
#include "media/decoder_shelf.hpp"
#include "media/ffmpeg.hpp"
#include "media/last_decoders.hpp"

namespace warp264::media {
namespace {

// It passes for a GPU, while its streams and kernels are the CPU's.
class FakeGpu final : public test::WrappedCpu {
public:
    [[nodiscard]] void* cuda_context() const override {
        static int context;
        return &context;
    }
};

class Handover : public test::InScratchFolder {
protected:
    ~Handover() override {
        unsetenv("FAKE_NVDEC_FAILS_AT");
        unsetenv("FAKE_NVDEC_CONCEALS");
    }

    // Returns how many frames came from NVDEC. All later ones must be the CPU's.
    static int count_from_nvdec(const char* name, const std::string& decoder_name, bool is_damaged = false) {
        const std::string sources = sources_of(name, decoder_name, is_damaged);
        EXPECT_EQ(sources.find("cn"), std::string::npos);
        return int(std::ranges::count(sources, 'n'));
    }

    // An n for each frame from NVDEC, and a c for each that is the CPU's.
    static std::string sources_of(const char* name, const std::string& decoder_name, bool is_damaged) {
        FakeGpu gpu;
        const auto cpu = compute::open_cpu(1);
        Reader expected(name, *cpu), actual(name, gpu);
        std::string sources;
        while (const auto want = expected.source.next()) {
            const auto got = actual.source.next();
            if (!got) throw std::runtime_error(fmt::format("only {} frames of {} came", sources.size(), name));
            EXPECT_EQ(got->time.pts, want->time.pts);
            const auto samples = samples_of(*got, actual.source.format());
            const bool is_grey = std::ranges::all_of(samples, [](int sample) { return sample / 2 == 64; });
            sources += is_grey && got->pixels.on_device ? 'n' : 'c';
            EXPECT_TRUE(sources.back() == 'n' || samples == samples_of(*want, expected.source.format()))
                << "frame " << sources.size() - 1;
        }
        EXPECT_FALSE(actual.source.next().has_value());
        EXPECT_EQ(actual.source.decoder_name(), decoder_name);
        EXPECT_EQ(actual.warnings.damaged(), is_damaged);
        return sources;
    }

    static void make(std::string_view size, std::string_view options) {
        ffmpeg(fmt::format("-f lavfi -i testsrc2=s={}:d=1.6 -g 12 {}", size, options));
    }

    const std::string hevc = "-c:v libx265 -preset ultrafast -x265-params log-level=error:open-gop=1 ";
};

TEST_F(Handover, NoneIsNeededForTenBitsInterlaceOrMargins) {
    make("96x64", hevc + "-pix_fmt yuv420p10 deep.mp4");
    make("96x64", "-vf setfield=tff -flags +ildct interlaced.mp4");
    make("96x64", "-bsf:v h264_metadata=crop_left=6:crop_top=2 margins.264");
    for (const char* name : {"deep.mp4", "interlaced.mp4", "margins.264"})
        EXPECT_EQ(count_from_nvdec(name, "nvdec"), 40) << name;
}

TEST_F(Handover, ComesAtTheStartForASizeThatIsRefused) {
    make("32x64", "in.mp4");
    EXPECT_EQ(count_from_nvdec("in.mp4", "cpu"), 0);
}

// The CPU then decodes runs side by side, into the GPU's memory.
TEST_F(Handover, ComesAtTheStartForAv1) {
    const std::string av1 = "-c:v libsvtav1 -preset 12 -vf loop=3:40 ";
    make("96x64", av1 + "av1.mp4");
    make("98x66", av1 + "-pix_fmt yuv420p10 deep.mkv");
    make("96x64", av1 + "-color_range pc full_range.mp4");
    // Pictures of another size come back to the host to be scaled.
    make("128x64", av1 + "wider.mp4");
    std::ofstream("list") << "file av1.mp4\nfile wider.mp4\nfile av1.mp4\n";
    ffmpeg("-f concat -i list -c copy joined.mkv");
    for (const char* name : {"av1.mp4", "deep.mkv", "full_range.mp4", "joined.mkv"}) {
        EXPECT_EQ(count_from_nvdec(name, "cpu"), 0) << name;
        FakeGpu gpu;
        Reader reader(name, gpu);
        EXPECT_EQ(reader.source.next()->decoded->format, AV_PIX_FMT_CUDA) << name;
    }
}

TEST_F(Handover, ComesTwiceForAv1WhoseFormatChanges) {
    const std::string av1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 ";
    make("96x64", av1 + "a.mkv");
    make("96x64", av1 + "-pix_fmt yuv444p b.mkv");
    std::ofstream("list") << "file a.mkv\nfile a.mkv\nfile a.mkv\nfile a.mkv\nfile b.mkv\nfile a.mkv\n";
    ffmpeg("-f concat -i list -c copy in.mkv");
    EXPECT_EQ(count_from_nvdec("in.mkv", "cpu"), 0);
}

TEST_F(Handover, ComesTwiceForDamagedAv1) {
    make("96x64", "-c:v libaom-av1 -usage realtime -cpu-used 8 -vf loop=4:40 clean.mp4");
    for (const int percent : {3, 25, 50, 80}) {
        std::filesystem::copy_file("clean.mp4", "in.mp4", std::filesystem::copy_options::overwrite_existing);
        std::fstream("in.mp4").seekp(std::streamoff(std::filesystem::file_size("in.mp4")) * percent / 100)
            << std::string(800, '\xff');
        SCOPED_TRACE(percent);
        EXPECT_EQ(count_from_nvdec("in.mp4", "cpu", true), 0);
    }
}

TEST_F(Handover, ComesInMidStreamForAFormatThatIsRefused) {
    make("96x64", "a.264");
    for (const auto& [size, options] : {std::pair("32x64", "b.264"), std::pair("96x64", "-pix_fmt yuv444p b.264")}) {
        make(size, options);
        // The change comes after the 5 s that FFmpeg probes, or newer versions report its profile from the start.
        ASSERT_EQ(std::system("cat a.264 a.264 a.264 a.264 b.264 a.264 > in.264"), 0);
        EXPECT_NEAR(count_from_nvdec("in.264", "nvdec+cpu"), 156, 4);
    }
}

TEST_F(Handover, ComesOnceWhenADecoderFailsThatIsKeptBetweenFiles) {
    make("96x64", "in.mp4");
    const DecoderShelf shelf(std::make_unique<FakeGpu>(), 1 << 30);
    setenv("FAKE_NVDEC_FAILS_AT", "110", 1);
    for (const char* decoder : {"nvdec", "nvdec", "nvdec+cpu", "nvdec"})
        EXPECT_GT(count_from_nvdec("in.mp4", decoder), 0);
}

void decode_and_leave_open(void (*decode)()) {
    leave_last_decoders_open();
    decode();
    const bool is_left_open = has_decoders_left_open();
    decode();
    close_retired_decoders();
    std::quick_exit(is_left_open && !has_decoders_left_open() && !testing::Test::HasFailure() ? 0 : 1);
}

TEST_F(Handover, NoneIsNeededAfterADecoderThatWasLeftOpen) {
    make("96x64", "in.mp4");
    const auto decode = [] { EXPECT_EQ(count_from_nvdec("in.mp4", "nvdec"), 40); };
    EXPECT_EXIT(decode_and_leave_open(decode), testing::ExitedWithCode(0), "");
}

TEST_F(Handover, ComesAfterAFailureAtAnyPicture) {
    make("96x64", "closed.mp4");
    make("96x64", "-x264-params open-gop=1:b-adapt=0:bframes=4 open.264");
    make("96x64", "-bf 0 -intra-refresh 1 refresh.mkv");
    make("96x64", hevc + "open.mkv");
    make("96x64", "-c:v libvpx-vp9 -deadline realtime vp9.webm");
    for (const char* name : {"closed.mp4", "open.264", "refresh.mkv", "open.mkv", "vp9.webm"})
        for (int good_pictures = 9; good_pictures < 40; ++good_pictures) {
            SCOPED_TRACE(fmt::format("{}, after {}", name, good_pictures));
            setenv("FAKE_NVDEC_FAILS_AT", std::to_string(good_pictures).c_str(), 1);
            ASSERT_NEAR(count_from_nvdec(name, "nvdec+cpu"), good_pictures - 4, 4);
        }
}

// B-frames that are shown before a concealed reference must not come from NVDEC either.
TEST_F(Handover, ComesWithAWarningBeforeAnyPictureThatNvdecConceals) {
    make("96x64", "-x264-params b-adapt=0:bframes=7 closed.mp4");
    make("96x64", "-x264-params open-gop=1:b-adapt=0:bframes=4 open.264");
    make("96x64", hevc + "open.mkv");
    for (const char* name : {"closed.mp4", "open.264", "open.mkv"})
        for (int good_pictures = 9; good_pictures < 40; ++good_pictures) {
            SCOPED_TRACE(fmt::format("{}, after {}", name, good_pictures));
            setenv("FAKE_NVDEC_CONCEALS", std::to_string(good_pictures).c_str(), 1);
            ASSERT_NEAR(count_from_nvdec(name, "nvdec+cpu", true), good_pictures - 4, 4);
        }
}

// Each new decoder meets damage again, at once or after a while.
TEST_F(Handover, EndsLongAfterDamageWithNoFrameLostOrRepeated) {
    const std::string long_clip = "-vf loop=169:40 ";
    make("64x64", long_clip + "-c:v libx264 -preset veryfast -g 50 closed.ts");
    make("64x64", long_clip + hevc + "-g 50 open.mkv");
    make("64x64", long_clip +
                      "-c:v libx265 -preset ultrafast -x265-params "
                      "log-level=error:keyint=50:min-keyint=50:scenecut=0:open-gop=0:radl=2 leading.mp4");
    for (const char* name : {"closed.ts", "open.mkv", "leading.mp4"})
        for (const int good_pictures : {0, 30}) {
            SCOPED_TRACE(fmt::format("{}, after {}", name, good_pictures));
            setenv("FAKE_NVDEC_CONCEALS", std::to_string(good_pictures).c_str(), 1);
            std::string sources = sources_of(name, good_pictures > 0 ? "nvdec+cpu" : "cpu", true);
            sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
            EXPECT_TRUE(good_pictures > 0 ? sources.starts_with("ncncn") : sources == "c") << sources;
        }
}

TEST_F(Handover, NoneIsNeededForAFileAfterOneThatNvdecConcealed) {
    make("96x64", "in.mp4");
    const DecoderShelf shelf(std::make_unique<FakeGpu>(), 1 << 30);
    setenv("FAKE_NVDEC_CONCEALS", "39", 1);
    count_from_nvdec("in.mp4", "nvdec+cpu", true);
    unsetenv("FAKE_NVDEC_CONCEALS");
    EXPECT_EQ(count_from_nvdec("in.mp4", "nvdec"), 40);
}

}  // namespace
}  // namespace warp264::media
