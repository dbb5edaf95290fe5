// Moves the samples of 4:2:0 pictures in host memory without changing them. The results carry no tags or times.
#pragma once
#include "media/track.hpp"

namespace warp264::media {

// NV12 or P010 into three planes. swscale would round P010 in another way than planar 10-bit input.
Handle<AVFrame> to_planar(const AVFrame& interleaved);

// The nearest of the eight ways to turn and mirror a picture. Source x = xx * x + xy * y, and likewise y.
struct Orientation {
    explicit Orientation(const DisplayMatrix& matrix);
    [[nodiscard]] bool is_upright() const { return xx == 1 && yy == 1; }
    [[nodiscard]] bool swaps_sides() const { return xx == 0; }

    int xx = 0, xy = 0, yx = 0, yy = 0;
};

// An I420 picture of even size, as a player would show it.
Handle<AVFrame> turn(const AVFrame& picture, const Orientation& orientation);

}  // namespace warp264::media
