#include "media/conformer.hpp"

#include "media/colour.hpp"
#include "media/picture_store.hpp"
#include "media/planes.hpp"
#include "picture/tone_map.hpp"

namespace warp264::media {
namespace {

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

Conformer::Conformer(compute::Device& device, compute::Stream& stream, const picture::FilterChain::Plan& plan)
    : stream_(stream),
      width_(plan.format.width),
      height_(plan.format.height),
      colour_(plan.format.colour),
      unflagged_scan_(plan.filters.deinterlace ? picture::Scan::top_field_first : picture::Scan::progressive),
      field_order_(plan.filters.field_order),
      filters_(device, stream, plan) {}

picture::Scan Conformer::scan_of(const AVFrame& picture) const {
    if (field_order_) return *field_order_;
    if (!is_interlaced(picture)) return unflagged_scan_;
    return is_top_field_first(picture) ? picture::Scan::top_field_first : picture::Scan::bottom_field_first;
}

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

Handle<AVFrame> Conformer::convert(const AVFrame& picture, const Scaler::Shape& target, double widening,
                                   bool interlaced) {
    if (widening == 1) return scaler_.convert(picture, target, interlaced);
    const auto shrink = [](int side, double factor) {
        return std::min(side, 4 * std::max<int>(std::lround(side * factor / 4), 1));
    };
    Scaler::Shape inner = target;
    if (widening < 1)
        inner.width = shrink(target.width, widening);
    else
        inner.height = shrink(target.height, 1 / widening);
    return add_bars(*scaler_.convert(picture, inner, interlaced), target.width, target.height, target.full_range);
}

Handle<AVFrame> Conformer::take(Handle<AVFrame> picture) {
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
    if (!is_ready()) picture = convert(*picture, target, widening, scan != picture::Scan::progressive);
    filters_.take({*surface_of(*picture), picture->format == AV_PIX_FMT_CUDA, colour, scan});
    return picture;
}

Frame Conformer::give(FrameTime time, picture::Moment moment) {
    const picture::View pixels = filters_.give(moment);
    return {pixels, time, pixels.on_device ? &stream_ : nullptr, nullptr};
}

}  // namespace warp264::media
