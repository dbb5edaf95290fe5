#include "media/planes.hpp"

#include <stdexcept>

#include "media/ffmpeg.hpp"
#include "media/ffmpeg_cuda.hpp"
extern "C" {
#include <libavutil/imgutils.h>
}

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

template <class Sample, int shift>
void join_planes(const AVFrame& from, AVFrame& to) {
    const int width = from.width;
    for (int y = 0; y < from.height; ++y) {
        const auto* source = row_of<Sample>(from, 0, y);
        auto* luma = row_of<Sample>(to, 0, y);
        for (int x = 0; x < width; ++x) luma[x] = source[x] << shift;
    }
    for (int y = 0; y < from.height / 2; ++y) {
        const auto* cb = row_of<Sample>(from, 1, y);
        const auto* cr = row_of<Sample>(from, 2, y);
        auto* pairs = row_of<Sample>(to, 1, y);
        for (int x = 0; x < width / 2; ++x) {
            pairs[2 * x] = cb[x] << shift;
            pairs[2 * x + 1] = cr[x] << shift;
        }
    }
}

}  // namespace

int layout_of(const AVFrame& picture) {
    if (picture.format != AV_PIX_FMT_CUDA) return picture.format;
    return frames_context(*picture.hw_frames_ctx).sw_format;
}

Handle<AVFrame> to_planar(const AVFrame& interleaved) {
    if (interleaved.format == AV_PIX_FMT_NV12) return split_planes<uint8_t, 0>(interleaved, AV_PIX_FMT_YUV420P);
    if (interleaved.format == AV_PIX_FMT_P010) return split_planes<uint16_t, 6>(interleaved, AV_PIX_FMT_YUV420P10);
    throw std::runtime_error("the GPU gave a picture that is neither NV12 nor P010");
}

void interleave(const AVFrame& planar, AVFrame& interleaved) {
    (planar.format == AV_PIX_FMT_YUV420P10 ? join_planes<uint16_t, 6> : join_planes<uint8_t, 0>)(planar, interleaved);
}

Handle<AVFrame> add_bars(const AVFrame& picture, int width, int height, bool full_range) {
    const auto format = static_cast<AVPixelFormat>(picture.format);
    auto framed = make_picture(format, width, height);
    const ptrdiff_t pitches[4] = {framed->linesize[0], framed->linesize[1], framed->linesize[2]};
    check(av_image_fill_black(framed->data, pitches, format, full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG, width,
                              height),
          "draw black bars");
    const int left = (width - picture.width) / 8 * 4, top = (height - picture.height) / 8 * 4;
    const int step = av_pix_fmt_desc_get(format)->comp[0].step;
    for (int plane = 0; plane < 3; ++plane) {
        const auto side = [&](int of_luma) { return picture::side_of(plane, of_luma); };
        av_image_copy_plane(row_of<uint8_t>(*framed, plane, side(top)) + step * side(left), framed->linesize[plane],
                            picture.data[plane], picture.linesize[plane], step * side(picture.width),
                            side(picture.height));
    }
    return framed;
}

std::optional<picture::Surface> surface_of(const AVFrame& picture) {
    using Depth = picture::Surface::Depth;
    const auto format = static_cast<AVPixelFormat>(layout_of(picture));
    const bool is_known = picture.format == AV_PIX_FMT_CUDA
                              ? is_one_of(format, {AV_PIX_FMT_NV12, AV_PIX_FMT_P010})
                              : is_one_of(format, {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUV420P10});
    if (!is_known || picture.linesize[0] < 0) return std::nullopt;
    // On the GPU, libavcodec crops only the right and the bottom.
    const int left = static_cast<int>(picture.crop_left), top = static_cast<int>(picture.crop_top);
    const AVComponentDescriptor* parts = av_pix_fmt_desc_get(format)->comp;
    picture::Surface surface;
    surface.width = picture.width - left;
    surface.height = picture.height - top;
    surface.depth = parts[0].depth == 8 ? Depth::eight : parts[0].shift == 0 ? Depth::ten : Depth::ten_in_high_bits;
    for (int index = 0; index < 3; ++index) {
        const AVComponentDescriptor& part = parts[index];
        const uint8_t* row = row_of<uint8_t>(picture, part.plane, picture::side_of(index, top));
        surface.components[index] = {row + part.offset + part.step * picture::side_of(index, left),
                                     picture.linesize[part.plane], part.step};
    }
    return surface;
}

}  // namespace warp264::media
