// NVDEC through libavcodec. Private to src/media.
#pragma once
#include "compute/device.hpp"
#include "media/ffmpeg.hpp"

namespace warp264::media {

// A decoder that works on `stream`, or null where FFmpeg has no way to the GPU for this track. It changes to one CPU
// thread for pictures that the GPU refuses.
Handle<AVCodecContext> open_nvdec(const Track& track, const compute::Device& device, const compute::Stream& stream);

// Copies a picture from the GPU, in the form in which the CPU's decoder would have given it.
Handle<AVFrame> download(const AVFrame& surface);

// Whether the picture is on the GPU as 8-bit NV12, with nothing left to crop.
bool is_plain_surface(const AVFrame& frame);

}  // namespace warp264::media
