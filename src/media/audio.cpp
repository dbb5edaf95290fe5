#include <algorithm>

#include "media/aac_encoder.hpp"
#include "media/audio_framing.hpp"
#include "media/ffmpeg.hpp"
#include "media/track_path.hpp"

namespace warp264::media {
namespace {

bool can_copy(const AVCodecParameters& codec, Container container) {
    constexpr int low_complexity = 1, high_efficiency = 4, high_efficiency_v2 = 28;
    switch (codec.codec_id) {
        case AV_CODEC_ID_AAC:
            // Broadcast streams can frame only the common profiles. AVI may hold AAC with no headers at all.
            if (container == Container::ts &&
                !is_one_of(codec.profile, {low_complexity, high_efficiency, high_efficiency_v2}))
                return false;
            return codec.extradata_size > 0 || codec.codec_tag != 0xff;
        case AV_CODEC_ID_AC3:
        case AV_CODEC_ID_EAC3:
            return true;
        case AV_CODEC_ID_MP3:
            return container != Container::mp4 || codec.sample_rate >= 16000;  // MP4 has no place for MPEG 2.5.
        case AV_CODEC_ID_MP2:
            return container != Container::mp4;
        case AV_CODEC_ID_ALAC:
        case AV_CODEC_ID_DTS:
        case AV_CODEC_ID_FLAC:
        case AV_CODEC_ID_OPUS:
        case AV_CODEC_ID_PCM_F32LE:
        case AV_CODEC_ID_PCM_S16BE:
        case AV_CODEC_ID_PCM_S16LE:
        case AV_CODEC_ID_PCM_S24BE:
        case AV_CODEC_ID_PCM_S24LE:
        case AV_CODEC_ID_PCM_S32LE:
        case AV_CODEC_ID_TRUEHD:
        case AV_CODEC_ID_VORBIS:
            return container == Container::mkv;
        default:
            return false;
    }
}

class AudioCopy final : public TrackPath {
public:
    AudioCopy(Track track, Route route) : track_(std::move(track)), route_(std::move(route)) {}

    [[nodiscard]] Track output() const override {
        Track output = track_;
        output.time_base = from_av(sample_period());
        return output;
    }

    void send(Handle<AVPacket> data) override {
        if (!is_well_framed(*track_.parameters, *data)) {
            route_.warnings.add_damage(to_seconds(previous_.value_or(0), from_av(sample_period())));
            return;
        }
        const AVRational base = to_av(track_.time_base);
        // The function only reads the parameters.
        int64_t length =
            av_get_audio_frame_duration2(const_cast<AVCodecParameters*>(track_.parameters.get()), data->size);
        if (length <= 0) length = std::max<int64_t>(av_rescale_q(data->duration, base, sample_period()), 0);
        int64_t time = end_ != AV_NOPTS_VALUE ? end_ : 0;
        if (data->pts != AV_NOPTS_VALUE) {
            // Counts samples where the input's clock is coarser, as Matroska's is.
            time = av_rescale_delta(base, data->pts, sample_period(), static_cast<int>(length), &end_, sample_period());
        }
        end_ = time + length;
        // The decoder needs a little of what an edit list or the cut hides.
        if (to_seconds(end_, from_av(sample_period())) < route_.cut.zero() - longest_priming) return;
        if (route_.cut.ends_by(to_seconds(time, from_av(sample_period())))) return;
        if (previous_ && time <= *previous_) {
            if (to_seconds(*previous_ - time, from_av(sample_period())) > longest_jitter) return;  // an overlap
            time = *previous_ + 1;
        }
        previous_ = time;
        data->pts = data->dts = time;
        data->duration = length;
        data->flags &= ~AV_PKT_FLAG_DISCARD;
        route_.sink(std::move(data));
    }

private:
    static constexpr double longest_priming = 0.08;  // seconds
    static constexpr double longest_jitter = 0.002;

    [[nodiscard]] AVRational sample_period() const { return {1, track_.parameters->sample_rate}; }

    Track track_;
    Route route_;
    std::optional<int64_t> previous_;
    int64_t end_ = AV_NOPTS_VALUE;
};

class AudioToAac final : public TrackPath {
public:
    AudioToAac(const Track& track, const Route& route)
        : track_(track),
          route_(route),
          decoder_(make_decoder(*avcodec_find_decoder(track.parameters->codec_id), track)),
          encoder_(*track.parameters, route.cut, route.sink) {
        check(avcodec_open2(decoder_.get(), nullptr, nullptr), "open an audio decoder");
    }

    [[nodiscard]] Track output() const override {
        Track output = track_;
        output.parameters = encoder_.parameters();
        output.time_base = {1, output.parameters->sample_rate};
        return output;
    }

    void send(Handle<AVPacket> data) override {
        constexpr double settling = 2;  // seconds that a decoder may need before its sound is right
        const std::optional<double> time = seconds_of(*data, track_);
        if (!time || !(route_.cut.starts_after(*time + settling) || route_.cut.ends_by(*time - settling)))
            decode(data.get());
    }

    void finish() override {
        decode(nullptr);
        encoder_.finish();
    }

private:
    void decode(const AVPacket* data) {
        note_outcome(avcodec_send_packet(decoder_.get(), data));
        const auto sound = own(av_frame_alloc());
        // The decoder takes no further packet until it has been emptied, also after an error.
        for (int errors = 0; errors < most_errors_a_packet;) {
            const int status = avcodec_receive_frame(decoder_.get(), sound.get());
            if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
            note_outcome(status);
            if (status < 0)
                ++errors;
            else
                encoder_.send(*sound, start_of(*sound));
        }
    }

    std::optional<double> start_of(const AVFrame& sound) {
        if (sound.best_effort_timestamp == AV_NOPTS_VALUE) return std::nullopt;
        return seconds_ = to_seconds(sound.best_effort_timestamp, track_.time_base);
    }

    void note_outcome(int status) {
        if (status == AVERROR(ENOMEM)) check(status, "decode the audio");
        take_logged_error();
        if (status < 0) route_.warnings.add_damage(seconds_);
    }

    static constexpr int most_errors_a_packet = 100;

    Track track_;
    Route route_;
    Handle<AVCodecContext> decoder_;
    AacEncoder encoder_;
    double seconds_ = 0;
};

}  // namespace

std::unique_ptr<TrackPath> open_audio(const Track& track, const Route& route) {
    if (route.container == Container::h264) return nullptr;
    if (can_copy(*track.parameters, route.container)) return std::make_unique<AudioCopy>(track, route);
    if (avcodec_find_decoder(track.parameters->codec_id) == nullptr) return nullptr;
    auto path = std::make_unique<AudioToAac>(track, route);
    if (const int channels = path->output().parameters->ch_layout.nb_channels;
        channels < track.parameters->ch_layout.nb_channels)
        route.warnings.add(fmt::format("{} is mixed down to {} channels", track.name, channels));
    return path;
}

}  // namespace warp264::media
