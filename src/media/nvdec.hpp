// NVDEC through libavcodec. Private to src/media.
#pragma once
#include "media/parallel_decoder.hpp"
#include "media/picture_store.hpp"

namespace warp264::media {

// Of the GPU's memory, for one decoder.
int64_t nvdec_bytes(const Track& track);

// Null where FFmpeg has no way to the GPU for this track. The decoder has few surfaces, so it puts its pictures in the
// store. That and the track must outlive it. One that `queues_ahead` keeps its engine from pausing, with threads
// that cost a tenth of a transcode's work on the host.
std::unique_ptr<RunDecoder> open_nvdec(const Track& track, PictureStore& store, bool queues_ahead);

}  // namespace warp264::media
