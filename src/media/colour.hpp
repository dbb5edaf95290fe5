// Colour tags, between FFmpeg's form and the encoder's. Private to src/media.
#pragma once
#include "h264/video_format.hpp"
#include "media/ffmpeg.hpp"

namespace warp264::media {

bool is_rgb(AVPixelFormat format);

// The tags of the picture once it is 4:2:0. YUV keeps its range and matrix; RGB becomes limited-range BT.709.
h264::Colour colour_as_420(const AVFrame& picture);

// The tags once HDR has been tone-mapped.
h264::Colour as_sdr(const h264::Colour& colour);

inline AVColorRange range_of(const h264::Colour& colour) {
    return colour.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
}

// For a frame or a codec context, whose fields share these names.
template <class Target>
void set_colour(Target& target, const h264::Colour& colour) {
    target.color_primaries = static_cast<AVColorPrimaries>(colour.primaries);
    target.color_trc = static_cast<AVColorTransferCharacteristic>(colour.transfer);
    target.colorspace = static_cast<AVColorSpace>(colour.matrix);
    target.color_range = range_of(colour);
}

// A codec context that describes 8-bit 4:2:0 video of this format. `codec` may be null.
Handle<AVCodecContext> describe_pictures(const AVCodec* codec, const h264::VideoFormat& format);

}  // namespace warp264::media
