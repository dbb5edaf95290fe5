#include "media/scaler.hpp"

#include <fmt/format.h>

#include "media/colour.hpp"

namespace warp264::media {

Scaler::Scaler(const h264::VideoFormat& target, picture::View::Layout layout)
    : target_(target), target_format_(layout == picture::View::Layout::nv12 ? AV_PIX_FMT_NV12 : AV_PIX_FMT_YUV420P) {}

Scaler::Source Scaler::describe(const AVFrame& picture) const {
    const h264::Colour colour = colour_as_420(picture);
    const auto format = static_cast<AVPixelFormat>(picture.format);
    const bool has_own_matrix =
        !is_rgb(format) && colour.matrix != AVCOL_SPC_UNSPECIFIED && target_.colour.matrix != AVCOL_SPC_UNSPECIFIED;
    return {.width = picture.width,
            .height = picture.height,
            .format = format == AV_PIX_FMT_YUVJ420P ? AV_PIX_FMT_YUV420P : format,
            .matrix = has_own_matrix ? colour.matrix : target_.colour.matrix,
            .full_range = colour.full_range};
}

bool Scaler::matches(const AVFrame& picture) const {
    const Source source = describe(picture);
    return source ==
           Source{target_.width, target_.height, source.format, target_.colour.matrix, target_.colour.full_range};
}

void Scaler::prepare(const Source& source) {
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(source.format));
    // swscale takes all grey for full range. Telling it the same of the target leaves the levels alone.
    const bool same_grey = layout.nb_components < 3 && !is_rgb(static_cast<AVPixelFormat>(source.format)) &&
                           source.full_range == target_.colour.full_range;
    const int from_range = source.full_range || same_grey ? 1 : 0;
    const int to_range = target_.colour.full_range || same_grey ? 1 : 0;

    context_ = own(sws_alloc_context());
    const auto set = [&](const char* option, int64_t value) {
        check(av_opt_set_int(context_.get(), option, value, 0), "set up the conversion of its pictures");
    };
    set("srcw", source.width);
    set("srch", source.height);
    set("src_format", source.format);
    set("src_range", from_range);
    set("dstw", target_.width);
    set("dsth", target_.height);
    set("dst_format", target_format_);
    set("dst_range", to_range);
    set("sws_flags", SWS_BICUBIC | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INP);
    set("alphablend", 1);  // onto black
    set("threads", 0);
    if (layout.log2_chroma_w == 0) set("dst_h_chr_pos", 0);  // sited on the left, as the tags say
    check(sws_init_context(context_.get(), nullptr, nullptr), fmt::format("convert {} pictures", layout.name));

    constexpr int unity = 1 << 16;
    // FFmpeg 5.1 returns -1 from YUV to YUV even where it has done all that was asked.
    sws_setColorspaceDetails(context_.get(), sws_getCoefficients(source.matrix), from_range,
                             sws_getCoefficients(target_.colour.matrix), to_range, 0, unity, unity);
    prepared_for_ = source;
}

Handle<AVFrame> Scaler::convert(Handle<AVFrame> picture) {
    const Source source = describe(*picture);
    const bool top_down = picture->linesize[0] > 0;
    const bool is_right = source.format == target_format_ && top_down && matches(*picture);
    picture->format = source.format;
    if (is_right) return picture;

    if (prepared_for_ != source) prepare(source);
    auto converted = make_picture(static_cast<AVPixelFormat>(target_format_), target_.width, target_.height);
    check(sws_scale_frame(context_.get(), converted.get(), picture.get()), "convert a picture");
    return converted;
}

}  // namespace warp264::media
