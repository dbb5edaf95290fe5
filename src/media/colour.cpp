#include "media/colour.hpp"

#include "picture/tone_map.hpp"

namespace warp264::media {
namespace {

constexpr int bt709 = 1;  // in each of H.273's three tables, as is the next
constexpr int unspecified = 2;

// 0 and 3 are reserved, except that matrix 0 means RGB, which the output never is.
int tag_or(int tag, int otherwise) { return tag == bt709 || (tag > 3 && tag < 256) ? tag : otherwise; }

bool is_grey(const AVPixFmtDescriptor& format) { return format.nb_components < 3; }

}  // namespace

bool is_rgb(AVPixelFormat format) {
    return (av_pix_fmt_desc_get(format)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

h264::Colour as_sdr(const h264::Colour& colour) {
    if (!picture::is_hdr(colour)) return colour;
    return {.primaries = bt709, .transfer = bt709, .matrix = bt709, .chroma_location = colour.chroma_location};
}

h264::Colour colour_as_420(const AVFrame& picture) {
    const auto format = static_cast<AVPixelFormat>(picture.format);
    if (is_rgb(format))
        return {.primaries = tag_or(picture.color_primaries, bt709),
                .transfer = tag_or(picture.color_trc, bt709),
                .matrix = bt709};

    const bool on_gpu = format == AV_PIX_FMT_CUDA;
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(on_gpu ? AV_PIX_FMT_NV12 : format);
    const bool full_by_format = std::string_view(layout.name).starts_with("yuvj") ||
                                (is_grey(layout) && picture.color_range == AVCOL_RANGE_UNSPECIFIED);
    const bool has_siting = layout.log2_chroma_w > 0 && picture.chroma_location != AVCHROMA_LOC_UNSPECIFIED;
    return {.primaries = tag_or(picture.color_primaries, unspecified),
            .transfer = tag_or(picture.color_trc, unspecified),
            .matrix = tag_or(picture.colorspace, unspecified),
            .full_range = full_by_format || picture.color_range == AVCOL_RANGE_JPEG,
            .chroma_location = has_siting ? picture.chroma_location - AVCHROMA_LOC_LEFT : 0};
}

Handle<AVCodecContext> describe_pictures(const AVCodec* codec, const h264::VideoFormat& format) {
    auto context = own(avcodec_alloc_context3(codec));
    context->codec_type = AVMEDIA_TYPE_VIDEO;
    context->codec_id = AV_CODEC_ID_H264;
    context->pix_fmt = AV_PIX_FMT_YUV420P;
    context->width = format.width;
    context->height = format.height;
    context->framerate = to_av(format.frame_rate);
    context->sample_aspect_ratio = to_av(format.pixel_aspect);
    context->field_order = AV_FIELD_PROGRESSIVE;
    context->bit_rate = 0;
    set_colour(*context, format.colour);
    context->chroma_sample_location = static_cast<AVChromaLocation>(AVCHROMA_LOC_LEFT + format.colour.chroma_location);
    return context;
}

}  // namespace warp264::media
