// NVDEC through libavcodec. Private to src/media.
#pragma once
#include "compute/device.hpp"
#include "media/decoder_alarm.hpp"
#include "media/ffmpeg.hpp"

namespace warp264::media {

// A decoder that works on `stream`, or null where FFmpeg has no way to the GPU for this track. It raises
// the alarm on meeting pictures that the GPU cannot decode.
Handle<AVCodecContext> open_nvdec(const Track& track, const compute::Device& device, const compute::Stream& stream,
                                  DecoderAlarm& alarm);

// Copies a picture from the GPU, in the form in which the CPU's decoder would have given it.
Handle<AVFrame> download(const AVFrame& surface);

// About as much GPU memory as the decoder of this picture holds; 0 if it is in host memory.
int64_t nvdec_bytes(const AVFrame& picture);

}  // namespace warp264::media
