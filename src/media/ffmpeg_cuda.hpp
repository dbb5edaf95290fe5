// FFmpeg's types for CUDA, without CUDA's headers. Private to src/media.
#pragma once

// FFmpeg's header needs only these two types of CUDA's, and skips <cuda.h> when it sees a version.
#define CUDA_VERSION 12000
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

namespace warp264::media {

inline AVHWFramesContext& frames_context(const AVBufferRef& frames) {
    return *reinterpret_cast<AVHWFramesContext*>(frames.data);
}

inline AVCUDADeviceContext& cuda_context(const AVBufferRef& device) {
    return *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device.data)->hwctx);
}

}  // namespace warp264::media
