#pragma once
#include <optional>

#include "media/track_path.hpp"

namespace warp264::media {

// Encodes sound of any format as one unbroken AAC track from the start of the cut. Gaps become silence and overlaps are
// cut, because players count samples.
class AacEncoder {
public:
    AacEncoder(const AVCodecParameters& source, const Cut& cut, DataSink sink);

    // The time base of the packets is one sample.
    [[nodiscard]] Handle<AVCodecParameters> parameters() const;

    // `start` is in seconds. Without it, the sound follows on from the previous one.
    void send(AVFrame& sound, std::optional<double> start);
    void finish();

private:
    [[nodiscard]] Handle<AVFrame> make_sound(int samples) const;
    [[nodiscard]] int64_t drift_at(double seconds) const;
    [[nodiscard]] int64_t queue_end() const;
    Handle<AVFrame> resample(const AVFrame* sound);
    void fill_gap(int64_t samples);
    void append(const AVFrame& sound, int skip = 0);
    void encode_queued(int samples);
    void encode(const AVFrame* sound);

    Handle<AVCodecContext> codec_;
    Handle<SwrContext> resampler_;
    Handle<AVAudioFifo> queue_;
    DataSink sink_;
    int64_t queue_start_;  // in samples, as is the end
    int64_t end_;
    bool started_ = false;  // Sound within the cut has come.
};

}  // namespace warp264::media
