// Private to src/media.
#pragma once
#include <functional>
#include <mutex>

#include "compute/arena.hpp"
#include "media/handles.hpp"

struct AVBufferPool;

namespace warp264::media {

// GPU memory for decoded pictures, as NV12 or P010, while they wait for their turn. It must outlive them. Safe to share
// between threads.
class PictureStore {
public:
    // Work on `consumer` may go on reading a picture that has been dropped.
    PictureStore(compute::Device& device, compute::Stream& consumer, int64_t expected_bytes);
    ~PictureStore();
    PictureStore(const PictureStore&) = delete;
    PictureStore& operator=(const PictureStore&) = delete;

    [[nodiscard]] compute::Device& device() const { return device_; }

    // Whether it takes what a decoder would give in this planar format.
    static bool takes(int pixel_format, int width, int height);

    // The picture is in GPU or mapped memory, and has a context of CUDA frames. It has been read on return.
    Handle<AVFrame> copy(const AVFrame& picture, compute::Stream& stream);

private:
    AVBufferRef* take_memory(size_t bytes);
    void close_pool();

    compute::Device& device_;
    compute::Stream& consumer_;
    compute::Arena arena_;
    std::mutex mutex_;
    AVBufferPool* pool_ = nullptr;
    AVBufferRef* fresh_ = nullptr;  // for the pool to adopt
    size_t pooled_bytes_ = 0;
};

// A frame like the picture, without its samples, in the layout of a context of CUDA frames.
Handle<AVFrame> lay_out_for_gpu(const AVFrame& picture, AVBufferRef& frames,
                                const std::function<uint8_t*(AVFrame&, size_t bytes)>& allocate);

// FFmpeg's name for the device and the stream, or null if it lacks CUDA. Left to itself, it would make a second context
// and work on the null stream.
Handle<AVBufferRef> share_device(const compute::Device& device, const compute::Stream& stream);

// Copies a picture from the GPU, in the form in which the CPU's decoder would have given it.
Handle<AVFrame> download(const AVFrame& surface);

}  // namespace warp264::media
