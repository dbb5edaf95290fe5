// A device that fails, as a GPU does when its memory runs out or its driver reports an error.
#include <atomic>
#include <fstream>

#include "job/transcode.hpp"
#include "scratch.hpp"
#include "wrapped_cpu.hpp"

namespace warp264::job {
namespace {

class FailingDevice final : public test::WrappedCpu {
public:
    explicit FailingDevice(int good_calls) : good_calls_(good_calls) {}

    std::unique_ptr<compute::Stream> make_stream(compute::Priority priority) override {
        if (--good_calls_ < 0) throw std::runtime_error("CUDA cannot create a stream: unknown error");
        return WrappedCpu::make_stream(priority);
    }
    void* allocate(size_t bytes, compute::Memory memory) override {
        if (--good_calls_ < 0) throw std::runtime_error("CUDA cannot allocate GPU memory: out of memory");
        return WrappedCpu::allocate(bytes, memory);
    }

private:
    std::atomic<int> good_calls_;
};

class DeviceFaults : public test::InScratchFolder {};

TEST_F(DeviceFaults, AtAnyMomentLeaveTheOldOutputAndNothingElse) {
    ffmpeg(
        "-f lavfi -i testsrc2=s=64x48:d=6 -f lavfi -i sine=d=6 -vf setfield=tff -flags +ildct -c:v mpeg2video in.mkv");
    std::ofstream("out.mp4") << "precious";
    Options options;
    options.input = "in.mkv";
    options.output = "out.mp4";
    options.overwrite = true;
    int failures = 0;
    for (int good_calls = 0;; good_calls += 1 + good_calls / 4, ++failures) {
        SCOPED_TRACE(good_calls);
        const auto engine = [&](const Options&) {
            return Engine{std::make_unique<FailingDevice>(good_calls), EncoderKind::warp, {}};
        };
        try {
            EXPECT_EQ(transcode(options, {}, engine).frames, 150);
            break;
        } catch (const std::runtime_error& error) {
            ASSERT_TRUE(std::string_view(error.what()).starts_with("in.mkv: CUDA cannot")) << error.what();
        }
        ASSERT_EQ(std::filesystem::file_size("out.mp4"), 8);
        ASSERT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), 2);
    }
    EXPECT_GT(failures, 10);
}

}  // namespace
}  // namespace warp264::job
