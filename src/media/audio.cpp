#include "media/audio.hpp"

#include <algorithm>

#include "media/aac_encoder.hpp"
#include "media/audio_framing.hpp"
#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

bool can_copy(const AVCodecParameters& codec, Container container) {
    switch (codec.codec_id) {
        case AV_CODEC_ID_AAC:
            return codec.extradata_size > 0 || codec.codec_tag != 0xff;  // AVI may hold AAC with no headers at all.
        case AV_CODEC_ID_AC3:
        case AV_CODEC_ID_EAC3:
            return true;
        case AV_CODEC_ID_MP3:
            return container == Container::mkv || codec.sample_rate >= 16000;  // MP4 has no place for MPEG 2.5.
        case AV_CODEC_ID_ALAC:
        case AV_CODEC_ID_DTS:
        case AV_CODEC_ID_FLAC:
        case AV_CODEC_ID_MP2:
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

class AudioCopy final : public AudioPath {
public:
    AudioCopy(Track track, AudioSink sink, Warnings& warnings)
        : track_(std::move(track)), sink_(std::move(sink)), warnings_(warnings) {}

    [[nodiscard]] Track output() const override {
        Track output = track_;
        output.time_base = from_av(sample_period());
        return output;
    }

    void send(Handle<AVPacket> data) override {
        if (!is_well_framed(*track_.parameters, *data)) {
            warnings_.add_damage(to_seconds(previous_.value_or(0), from_av(sample_period())));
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
        if (to_seconds(end_, from_av(sample_period())) < -longest_priming) return;  // hidden by an edit list
        if (previous_ && time <= *previous_) {
            if (to_seconds(*previous_ - time, from_av(sample_period())) > longest_jitter) return;  // an overlap
            time = *previous_ + 1;
        }
        previous_ = time;
        data->pts = data->dts = time;
        data->duration = length;
        data->flags &= ~AV_PKT_FLAG_DISCARD;
        sink_(std::move(data));
    }

    void finish() override {}

private:
    static constexpr double longest_priming = 0.08;  // seconds
    static constexpr double longest_jitter = 0.002;

    [[nodiscard]] AVRational sample_period() const { return {1, track_.parameters->sample_rate}; }

    Track track_;
    AudioSink sink_;
    Warnings& warnings_;
    std::optional<int64_t> previous_;
    int64_t end_ = AV_NOPTS_VALUE;
};

class AudioToAac final : public AudioPath {
public:
    AudioToAac(const Track& track, AudioSink sink, Warnings& warnings)
        : track_(track),
          warnings_(warnings),
          decoder_(make_decoder(*avcodec_find_decoder(track.parameters->codec_id), track)),
          encoder_(*track.parameters, std::move(sink)) {
        check(avcodec_open2(decoder_.get(), nullptr, nullptr), "open an audio decoder");
    }

    [[nodiscard]] Track output() const override {
        Track output = track_;
        output.parameters = encoder_.parameters();
        output.time_base = {1, output.parameters->sample_rate};
        return output;
    }

    void send(Handle<AVPacket> data) override { decode(data.get()); }

    void finish() override {
        decode(nullptr);
        encoder_.finish();
    }

private:
    void decode(const AVPacket* data) {
        const auto sound = own(av_frame_alloc());
        int status = avcodec_send_packet(decoder_.get(), data);
        while (status >= 0 && (status = avcodec_receive_frame(decoder_.get(), sound.get())) >= 0) {
            std::optional<double> start;
            if (sound->best_effort_timestamp != AV_NOPTS_VALUE)
                start = seconds_ = to_seconds(sound->best_effort_timestamp, track_.time_base);
            encoder_.send(*sound, start);
        }
        if (status == AVERROR(ENOMEM)) check(status, "decode the audio");
        take_logged_error();
        if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) warnings_.add_damage(seconds_);
    }

    Track track_;
    Warnings& warnings_;
    Handle<AVCodecContext> decoder_;
    AacEncoder encoder_;
    double seconds_ = 0;
};

}  // namespace

std::unique_ptr<AudioPath> open_audio(const Track& track, Container container, AudioSink sink, Warnings& warnings) {
    if (can_copy(*track.parameters, container)) return std::make_unique<AudioCopy>(track, std::move(sink), warnings);
    return std::make_unique<AudioToAac>(track, std::move(sink), warnings);
}

}  // namespace warp264::media
