#pragma once
#include <optional>

#include "media/audio.hpp"

namespace warp264::media {

// Encodes sound of any format as one unbroken AAC track from time zero. Gaps become silence and overlaps are cut,
// because players count samples.
class AacEncoder {
public:
    AacEncoder(const AVCodecParameters& source, AudioSink sink);

    // The time base of the packets is one sample.
    [[nodiscard]] Handle<AVCodecParameters> parameters() const;

    // `start` is in seconds. Without it, the sound follows on from the previous one.
    void send(AVFrame& sound, std::optional<double> start);
    void finish();

private:
    [[nodiscard]] Handle<AVFrame> make_sound(int samples) const;
    [[nodiscard]] int64_t drift_at(double seconds) const;
    Handle<AVFrame> resample(const AVFrame* sound);
    void fill_gap(int64_t samples);
    void append(const AVFrame& sound, int skip = 0);
    void encode_queued(int samples);
    void encode(const AVFrame* sound);

    Handle<AVCodecContext> codec_;
    Handle<SwrContext> resampler_;
    Handle<AVAudioFifo> queue_;
    AudioSink sink_;
    int64_t queue_start_ = 0;  // in samples
    bool started_ = false;
};

}  // namespace warp264::media
