// Private to src/media.
#pragma once
#include "media/parallel_decoder.hpp"
#include "media/picture_store.hpp"

namespace warp264::media {

// A decoder of AV1 on the CPU that puts its pictures in the store, which must outlive it. Null if the store does not
// take them, or if it is not the track's first and the process has enough such decoders to keep the cores busy.
std::unique_ptr<RunDecoder> open_uploading_decoder(const Track& track, PictureStore& store, bool is_first);

}  // namespace warp264::media
