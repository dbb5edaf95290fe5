#include "media/video_source.hpp"

#include <stdexcept>
#include <utility>

#include "media/colour.hpp"
#include "media/nvdec.hpp"

namespace warp264::media {
namespace {

constexpr Ratio assumed_frame_rate{25, 1};

// An odd size loses its last column or row, which keeps the rest sharp.
int even_size(int size) { return std::max(size & ~1, 2); }

void crop_to_even(AVFrame& picture) {
    picture.width = std::min(picture.width, even_size(picture.width));
    picture.height = std::min(picture.height, even_size(picture.height));
}

Handle<AVFrame> first_picture(VideoDecoder& decoder) {
    auto picture = decoder.next();
    if (!picture) throw std::runtime_error("it holds no frame that can be decoded");
    return picture;
}

Ratio pixel_aspect_of(const Track& track, const AVFrame& picture) {
    AVRational aspect =
        is_positive(to_av(track.pixel_aspect)) ? to_av(track.pixel_aspect) : picture.sample_aspect_ratio;
    if (!is_positive(aspect)) return {0, 1};
    av_reduce(&aspect.num, &aspect.den, aspect.num, aspect.den, UINT16_MAX);  // H.264's fields have 16 bits.
    return from_av(aspect);
}

h264::VideoFormat format_of(const Track& track, const AVFrame& picture, Ratio bitstream_frame_rate) {
    h264::VideoFormat format{.width = even_size(picture.width - static_cast<int>(picture.crop_left)),
                             .height = even_size(picture.height - static_cast<int>(picture.crop_top)),
                             .frame_rate = track.frame_rate,
                             .constant_frame_rate = track.constant_frame_rate,
                             .pixel_aspect = pixel_aspect_of(track, picture),
                             .colour = colour_as_420(picture)};
    if (!is_positive(to_av(format.frame_rate))) {
        format.frame_rate = is_positive(to_av(bitstream_frame_rate)) ? bitstream_frame_rate : assumed_frame_rate;
        format.constant_frame_rate = !track.has_timestamps;
    }
    return format;
}

void swap_sides(h264::VideoFormat& format) {
    std::swap(format.width, format.height);
    Ratio& aspect = format.pixel_aspect;
    if (aspect.numerator != 0) std::swap(aspect.numerator, aspect.denominator);
}

}  // namespace

VideoSource::VideoSource(const Track& track, PacketSource packets, compute::Device& device, Delivery delivery,
                         Warnings& warnings)
    : decoder_(track, std::move(packets), device, warnings),
      first_(first_picture(decoder_)),
      format_(format_of(track, *first_, decoder_.bitstream_frame_rate())),
      scaler_(format_, picture::View::Layout::i420),
      clock_(track.time_base, format_.frame_rate),
      on_device_(delivery.on_device),
      has_timestamps_(track.has_timestamps) {
    if (delivery.upright && track.display_matrix) {
        const Orientation orientation(*track.display_matrix);
        if (!orientation.is_upright()) orientation_ = orientation;
        if (orientation.swaps_sides()) swap_sides(format_);
    }
    if (is_interlaced(*first_)) warnings.add("the video is interlaced, and is encoded without deinterlacing");
    if (is_hdr(format_.colour)) warnings.add("the video is HDR, and is reduced to 8 bits without tone mapping");
}

Handle<AVFrame> VideoSource::conform(Handle<AVFrame> picture) {
    if (on_device_ && !orientation_ && is_plain_surface(*picture) && scaler_.matches(*picture)) return picture;
    if (picture->format == AV_PIX_FMT_CUDA) picture = download(*picture);
    crop_to_even(*picture);
    picture = scaler_.convert(std::move(picture));
    if (orientation_) picture = turn(*picture, *orientation_);
    set_colour(*picture, format_.colour);
    return picture;
}

std::optional<Frame> VideoSource::next() {
    auto picture = first_ ? std::move(first_) : decoder_.next();
    if (!picture) return std::nullopt;
    std::optional<int64_t> pts;
    if (has_timestamps_ && picture->best_effort_timestamp != AV_NOPTS_VALUE) pts = picture->best_effort_timestamp;
    Frame frame;
    frame.time = clock_.next(pts, duration_of(*picture));
    frame.data = conform(std::move(picture));
    if (frame.data->format == AV_PIX_FMT_CUDA) frame.producer = decoder_.stream();
    return frame;
}

}  // namespace warp264::media
