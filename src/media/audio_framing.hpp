#pragma once
#include "media/handles.hpp"

namespace warp264::media {

// Muxers parse the headers inside AAC and AC-3 packets, and give up on the whole file at a damaged one.
// This tells such a packet beforehand. Other codecs always pass.
bool is_well_framed(const AVCodecParameters& codec, const AVPacket& packet);

}  // namespace warp264::media
