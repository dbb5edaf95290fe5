// NVDEC knows when it has met damage inside a picture, but libavcodec does not ask it. Private to src/media.
#pragma once
#include "media/handles.hpp"

namespace warp264::media {

// Makes libavcodec hand over the decoder's own surfaces, as the question below needs. Before the decoder is opened.
void ask_for_surfaces(AVCodecContext& decoder);

// Whether the decoder that made the picture holds one with an error. That may be a reference that is shown later.
// False for other decoders' pictures, and where NVDEC does not tell, as for VP9.
bool nvdec_has_met_damage(const AVFrame& picture);

}  // namespace warp264::media
