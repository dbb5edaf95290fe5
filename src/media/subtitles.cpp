// Subtitles and the fonts that go with them.
#include <algorithm>

#include "media/ffmpeg.hpp"
#include "media/text_subtitles.hpp"

namespace warp264::media {
namespace {

bool can_copy(AVCodecID codec, Container container) {
    if (container == Container::ts) return is_one_of(codec, {AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT});
    return container == Container::mkv &&
           is_one_of(codec, {AV_CODEC_ID_ASS, AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVD_SUBTITLE,
                             AV_CODEC_ID_HDMV_PGS_SUBTITLE, AV_CODEC_ID_SUBRIP, AV_CODEC_ID_WEBVTT});
}

bool is_readable_text(AVCodecID codec) {
    return avcodec_find_decoder(codec) != nullptr &&
           (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_TEXT_SUB) != 0;
}

// Passes on the cues that show within the cut, shortened to it.
class CueCopy final : public TrackPath {
public:
    CueCopy(Track track, Route route) : track_(std::move(track)), route_(std::move(route)) {}

    [[nodiscard]] Track output() const override { return track_; }

    void send(Handle<AVPacket> data) override {
        const std::optional<double> time = seconds_of(*data, track_);
        if (!time || route_.cut.ends_by(*time)) return;
        const double length = std::clamp(to_seconds(data->duration, track_.time_base), 0.0, longest_cue);
        if (*time < route_.cut.start && *time + length <= route_.cut.start) return;
        const double start = std::max(*time, route_.cut.start);
        data->pts = data->dts = to_ticks(start, track_.time_base);
        data->duration = to_ticks(std::min(*time + length, route_.cut.end) - start, track_.time_base);
        route_.sink(std::move(data));
    }

private:
    static constexpr double longest_cue = 86'400;  // seconds

    Track track_;
    Route route_;
};

}  // namespace

std::unique_ptr<TrackPath> open_subtitles(const Track& track, const Route& route) {
    const AVCodecID codec = track.parameters->codec_id;
    if (can_copy(codec, route.container)) return std::make_unique<CueCopy>(track, route);
    const bool holds_text = route.container == Container::mp4 || route.container == Container::mkv;
    if (!holds_text || !is_readable_text(codec)) return nullptr;
    if (codec == AV_CODEC_ID_ASS)
        route.warnings.add(track.name + " keeps its text, but only MKV holds all its styling");
    return std::make_unique<TextSubtitles>(track, route);
}

std::unique_ptr<TrackPath> open_attachment(const Track& track, const Route& route) {
    if (route.container != Container::mkv || !track.tags.contains("filename") || !track.tags.contains("mimetype"))
        return nullptr;
    return std::make_unique<CueCopy>(track, route);
}

}  // namespace warp264::media
