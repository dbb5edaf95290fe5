#include "media/planes.hpp"

#include <gtest/gtest.h>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

constexpr int width = 6, height = 4;

template <class Sample>
Sample& at(const AVFrame& picture, int plane, int x, int y) {
    return reinterpret_cast<Sample*>(picture.data[plane] + y * picture.linesize[plane])[x];
}

int pattern(int plane, int x, int y) { return 100 * plane + 10 * y + x; }

template <class Sample>
void expect_split(AVPixelFormat interleaved_format, AVPixelFormat planar_format, int shift) {
    const auto interleaved = make_picture(interleaved_format, width, height);
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            at<Sample>(*interleaved, 0, x, y) = pattern(0, x, y) << shift;
            at<Sample>(*interleaved, 1, x, y / 2) = pattern(1 + x % 2, x / 2, y / 2) << shift;
        }
    const auto planar = to_planar(*interleaved);
    ASSERT_EQ(planar->format, planar_format);
    for (int plane = 0; plane < 3; ++plane)
        for (int y = 0; y < (plane > 0 ? height / 2 : height); ++y)
            for (int x = 0; x < (plane > 0 ? width / 2 : width); ++x)
                EXPECT_EQ(at<Sample>(*planar, plane, x, y), pattern(plane, x, y));
}

TEST(Planes, SplitsNv12) { expect_split<uint8_t>(AV_PIX_FMT_NV12, AV_PIX_FMT_YUV420P, 0); }
TEST(Planes, SplitsP010) { expect_split<uint16_t>(AV_PIX_FMT_P010, AV_PIX_FMT_YUV420P10, 6); }

}  // namespace
}  // namespace warp264::media
