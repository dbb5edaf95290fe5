#pragma once
#include "compute/device.hpp"
#include "media/frame_clock.hpp"
#include "picture/view.hpp"

namespace warp264::media {

// A decoded 8-bit 4:2:0 picture: I420 in host memory, or NV12 on the GPU.
// One on the GPU holds one of NVDEC's few surfaces, so drop it before asking for the next.
struct Frame {
    Handle<AVFrame> data;
    FrameTime time;
    compute::Stream* producer = nullptr;  // on the GPU only: the work that makes the picture

    [[nodiscard]] picture::View view() const;
};

}  // namespace warp264::media
