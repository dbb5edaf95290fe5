#include "media/planes.hpp"

#include <cstdlib>
#include <stdexcept>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

template <class Sample>
Sample* row_of(const AVFrame& picture, int plane, int y) {
    return reinterpret_cast<Sample*>(picture.data[plane] + ptrdiff_t{y} * picture.linesize[plane]);
}

template <class Sample, int shift>
Handle<AVFrame> split_planes(const AVFrame& from, AVPixelFormat format) {
    auto to = make_picture(format, from.width, from.height);
    const int width = from.width;
    for (int y = 0; y < from.height; ++y) {
        const auto* source = row_of<Sample>(from, 0, y);
        auto* luma = row_of<Sample>(*to, 0, y);
        for (int x = 0; x < width; ++x) luma[x] = source[x] >> shift;
    }
    for (int y = 0; y < from.height / 2; ++y) {
        const auto* pairs = row_of<Sample>(from, 1, y);
        auto* cb = row_of<Sample>(*to, 1, y);
        auto* cr = row_of<Sample>(*to, 2, y);
        for (int x = 0; x < width / 2; ++x) {
            cb[x] = pairs[2 * x] >> shift;
            cr[x] = pairs[2 * x + 1] >> shift;
        }
    }
    return to;
}

void turn_plane(const AVFrame& from, AVFrame& to, int plane, const Orientation& o) {
    const int shift = plane > 0 ? 1 : 0;
    const int first_x = o.xx + o.xy < 0 ? (from.width >> shift) - 1 : 0;
    const int first_y = o.yx + o.yy < 0 ? (from.height >> shift) - 1 : 0;
    const ptrdiff_t step = o.xx + ptrdiff_t{o.yx} * from.linesize[plane];
    const int width = to.width >> shift;
    for (int y = 0; y < to.height >> shift; ++y) {
        const uint8_t* source = row_of<uint8_t>(from, plane, first_y + o.yy * y) + (first_x + o.xy * y);
        auto* target = row_of<uint8_t>(to, plane, y);
        for (int x = 0; x < width; ++x) target[x] = source[x * step];
    }
}

}  // namespace

Handle<AVFrame> to_planar(const AVFrame& interleaved) {
    if (interleaved.format == AV_PIX_FMT_NV12) return split_planes<uint8_t, 0>(interleaved, AV_PIX_FMT_YUV420P);
    if (interleaved.format == AV_PIX_FMT_P010) return split_planes<uint16_t, 6>(interleaved, AV_PIX_FMT_YUV420P10);
    throw std::runtime_error("the GPU gave a picture that is neither NV12 nor P010");
}

Orientation::Orientation(const DisplayMatrix& matrix) {
    const auto sign = [&](int index) { return matrix[index] < 0 ? -1 : 1; };
    if (std::llabs(matrix[1]) > std::llabs(matrix[0])) {
        xy = sign(1);
        yx = sign(3);
    } else {
        xx = sign(0);
        yy = sign(4);
    }
}

Handle<AVFrame> turn(const AVFrame& picture, const Orientation& orientation) {
    auto turned = orientation.swaps_sides() ? make_picture(AV_PIX_FMT_YUV420P, picture.height, picture.width)
                                            : make_picture(AV_PIX_FMT_YUV420P, picture.width, picture.height);
    for (int plane = 0; plane < 3; ++plane) turn_plane(picture, *turned, plane, orientation);
    return turned;
}

}  // namespace warp264::media
