// The layouts of 4:2:0 pictures.
#pragma once
#include <optional>

#include "media/handles.hpp"
#include "picture/surface.hpp"

namespace warp264::media {

// The AVPixelFormat of its samples, wherever they are.
int layout_of(const AVFrame& picture);

// The picture less its margins, wherever it is. Nothing unless it is 4:2:0 in 8 or 10 bits, from the top down.
std::optional<picture::Surface> surface_of(const AVFrame& picture);

// NV12 or P010 in host memory into three planes, with no tags or times. swscale would treat P010 in another way than
// planar 10-bit input.
Handle<AVFrame> to_planar(const AVFrame& interleaved);

// The reverse, for the samples alone, into memory that the host can write.
void interleave(const AVFrame& planar, AVFrame& interleaved);

// A planar picture in host memory, in the middle of a larger black one. The margins are multiples of four.
Handle<AVFrame> add_bars(const AVFrame& picture, int width, int height, bool full_range);

}  // namespace warp264::media
