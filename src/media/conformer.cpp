#include "media/conformer.hpp"

#include "media/colour.hpp"
#include "media/nvdec.hpp"
#include "media/planes.hpp"
#include "picture/tone_map.hpp"

namespace warp264::media {
namespace {

picture::Scan scan_of(const AVFrame& frame) {
    if (!is_interlaced(frame)) return picture::Scan::progressive;
    return is_top_field_first(frame) ? picture::Scan::top_field_first : picture::Scan::bottom_field_first;
}

// An odd size loses its last column or row, which keeps the rest sharp.
void crop_to_even(AVFrame& picture) {
    if (picture.width > 1) picture.width &= ~1;
    if (picture.height > 1) picture.height &= ~1;
}

bool fits(const AVFrame& picture, const Scaler::Shape& target) {
    const auto surface = surface_of(picture);
    const Scaler::Shape shape = Scaler::shape_of(picture, target);
    return surface && surface->width == target.width && surface->height == target.height &&
           shape.matrix == target.matrix && shape.full_range == target.full_range;
}

}  // namespace

Conformer::Conformer(compute::Device& device, compute::Stream& stream, int width, int height,
                     const picture::FilterChain::Plan& plan)
    : stream_(stream), width_(width), height_(height), colour_(plan.colour), filters_(device, stream, plan) {}

// How many times wider for its height the picture is shown than the first one.
double Conformer::widening_of(const AVFrame& picture) {
    const double pixel = is_positive(picture.sample_aspect_ratio) ? av_q2d(picture.sample_aspect_ratio) : 1;
    const double aspect = pixel * (picture.width - static_cast<int>(picture.crop_left)) /
                          (picture.height - static_cast<int>(picture.crop_top));
    if (!first_aspect_) first_aspect_ = aspect;
    // The sizes of one broadcast or adaptive stream differ by up to this much in shape.
    constexpr double tolerance = 0.04;
    return std::abs(aspect / *first_aspect_ - 1) < tolerance ? 1 : aspect / *first_aspect_;
}

Handle<AVFrame> Conformer::convert(const AVFrame& picture, const Scaler::Shape& target, double widening) {
    if (widening == 1) return scaler_.convert(picture, target);
    const auto shrink = [](int side, double factor) {
        return std::min(side, 4 * std::max<int>(std::lround(side * factor / 4), 1));
    };
    Scaler::Shape inner = target;
    if (widening < 1)
        inner.width = shrink(target.width, widening);
    else
        inner.height = shrink(target.height, 1 / widening);
    return add_bars(*scaler_.convert(picture, inner), target.width, target.height, target.full_range);
}

Frame Conformer::conform(Handle<AVFrame> picture, FrameTime time) {
    const h264::Colour own_colour = colour_as_420(*picture);
    const bool hdr = picture::is_hdr(own_colour);
    const h264::Colour colour = hdr ? own_colour : colour_;
    const picture::Scan scan = scan_of(*picture);
    const Scaler::Shape target{width_, height_, hdr ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P, colour.matrix,
                               colour.full_range};
    const double widening = widening_of(*picture);
    const auto is_ready = [&] { return widening == 1 && fits(*picture, target); };

    if (picture->format == AV_PIX_FMT_CUDA && !is_ready()) picture = download(*picture);
    if (picture->format != AV_PIX_FMT_CUDA) crop_to_even(*picture);
    if (!is_ready()) picture = convert(*picture, target, widening);
    const picture::View pixels =
        filters_.apply({*surface_of(*picture), picture->format == AV_PIX_FMT_CUDA, colour, scan});
    return {pixels, time, pixels.on_device ? &stream_ : nullptr, std::move(picture)};
}

}  // namespace warp264::media
