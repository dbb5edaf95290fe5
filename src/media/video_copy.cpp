#include <algorithm>
#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"
#include "media/side_data.hpp"
#include "media/track_path.hpp"

namespace warp264::media {
namespace {

bool can_hold(Container container, AVCodecID codec) {
    if (container == Container::h264) return codec == AV_CODEC_ID_H264;
    if (container == Container::ts)
        return is_one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO,
                                 AV_CODEC_ID_MPEG4});
    return avformat_query_codec(av_guess_format(muxer_name(container), nullptr, nullptr), codec, FF_COMPLIANCE_NORMAL) >
           0;
}

// Passes the packets on, with the times filled in that containers leave out.
class VideoCopy final : public TrackPath {
public:
    VideoCopy(Track track, Route route) : track_(std::move(track)), route_(std::move(route)) {}

    [[nodiscard]] Track output() const override { return track_; }

    void send(Handle<AVPacket> data) override {
        if (!std::exchange(started_, true)) check_start(*data);
        if ((data->flags & AV_PKT_FLAG_DISCARD) != 0 && route_.container != Container::mp4)
            route_.warnings.add("the frames that its edit list hides are shown, since only MP4 can hide them");
        data->flags &= ~AV_PKT_FLAG_DISCARD;
        data->duration = std::clamp<int64_t>(data->duration, 0, INT32_MAX);
        if (data->dts == AV_NOPTS_VALUE && !next_dts_ && undated_.size() < deepest_reordering) {
            undated_.push_back(std::move(data));
            return;
        }
        date_waiting_packets(data->dts);
        pass_on(std::move(data));
    }

    void finish() override {
        if (!started_) throw std::runtime_error("it holds no frame");
        date_waiting_packets(AV_NOPTS_VALUE);
    }

private:
    static constexpr size_t deepest_reordering = 16;

    void check_start(const AVPacket& first) const {
        const AVCodecParameters& codec = *track_.parameters;
        if (first.pts == AV_NOPTS_VALUE && codec.video_delay > 0 && has_free_frame_order(codec.codec_id) &&
            route_.container != Container::h264)
            throw std::runtime_error("cannot copy its video, whose B-frames carry no times; encode it instead");
    }

    // Matroska has no decoding times, and FFmpeg cannot work them out for the first few packets.
    void date_waiting_packets(int64_t following_dts) {
        if (undated_.empty()) return;
        int64_t dts = following_dts != AV_NOPTS_VALUE ? following_dts : std::max<int64_t>(undated_.front()->pts, 0);
        if (following_dts != AV_NOPTS_VALUE || undated_.front()->pts != AV_NOPTS_VALUE)
            for (const auto& data : undated_) dts -= std::max<int64_t>(data->duration, 1);
        next_dts_ = dts;
        for (auto& data : std::exchange(undated_, {})) pass_on(std::move(data));
    }

    void pass_on(Handle<AVPacket> data) {
        if (data->dts == AV_NOPTS_VALUE) data->dts = next_dts_.value_or(0);
        if (data->pts == AV_NOPTS_VALUE)
            data->pts = data->dts + (track_.parameters->video_delay > 0 ? data->duration : 0);
        next_dts_ = data->dts + std::max<int64_t>(data->duration, 1);
        route_.sink(std::move(data));
    }

    Track track_;
    Route route_;
    bool started_ = false;
    std::vector<Handle<AVPacket>> undated_;
    std::optional<int64_t> next_dts_;
};

}  // namespace

std::unique_ptr<TrackPath> open_video_copy(const Track& track, const Route& route) {
    const AVCodecID codec = track.parameters->codec_id;
    if (!can_hold(route.container, codec))
        throw std::runtime_error(
            fmt::format("cannot copy its video: the output cannot hold {}", avcodec_get_name(codec)));
    if (route.container != Container::mp4 && !orientation_of(track).is_upright())
        route.warnings.add("the rotation may be lost: MP4 keeps it, and so does encoding the video");
    return std::make_unique<VideoCopy>(track, route);
}

}  // namespace warp264::media
