// Private to src/media.
#pragma once
#include "media/decoder_alarm.hpp"
#include "media/parallel_decoder.hpp"

namespace warp264::media {

// FFmpeg's usual decoder for a track, with its pictures in host memory.
class CpuDecoder : public RunDecoder {
public:
    // With 0 threads, FFmpeg chooses. Throws std::runtime_error if there is no such decoder.
    explicit CpuDecoder(const Track& track, int threads = 0);

    [[nodiscard]] AVCodecContext& codec() const override { return *codec_; }
    int send(const AVPacket* packet) override;
    int receive(AVFrame& picture) override;
    [[nodiscard]] bool has_failed(const AVFrame* picture) const override;
    Handle<AVFrame> detach(Handle<AVFrame> picture) override { return picture; }

    [[nodiscard]] DecoderAlarm& alarm() { return alarm_; }

private:
    DecoderAlarm alarm_;
    Handle<AVCodecContext> codec_;
};

}  // namespace warp264::media
