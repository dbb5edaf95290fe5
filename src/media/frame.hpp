#pragma once
#include "compute/device.hpp"
#include "media/frame_clock.hpp"
#include "picture/view.hpp"

namespace warp264::media {

// An 8-bit 4:2:0 picture that is ready to encode, in host memory or on the GPU.
struct Frame {
    picture::View pixels;
    FrameTime time;
    compute::Stream* producer = nullptr;  // on the GPU only: the work that makes the picture
    Handle<AVFrame> decoded;              // The pixels may be its own, or else a filter's.

    [[nodiscard]] const picture::View& view() const { return pixels; }
};

// The picture as I420 in host memory of its own, which `decoded` holds.
Frame copy_to_host(const Frame& frame, const h264::VideoFormat& format);

}  // namespace warp264::media
