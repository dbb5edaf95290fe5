#include "media/picture_store.hpp"

#include <utility>

#include "media/ffmpeg.hpp"
#include "media/ffmpeg_cuda.hpp"
#include "media/planes.hpp"

namespace warp264::media {
namespace {

int row_bytes(const AVFrame& picture) {
    return FFALIGN(picture.width, 2) * (layout_of(picture) == AV_PIX_FMT_NV12 ? 1 : 2);
}

}  // namespace

PictureStore::PictureStore(compute::Device& device, compute::Stream& consumer, int64_t expected_bytes)
    : device_(device), consumer_(consumer), arena_(device, compute::Memory::device, expected_bytes / 16) {}

PictureStore::~PictureStore() { close_pool(); }

void PictureStore::close_pool() {
    av_buffer_pool_uninit(&pool_);
    av_buffer_unref(&fresh_);  // A picture may have come back before the pool needed it.
}

bool PictureStore::takes(int pixel_format, int width, int height) {
    return is_one_of<int>(pixel_format, {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUV420P10}) &&
           width % 2 == 0 && height % 2 == 0;
}

Handle<AVFrame> PictureStore::copy(const AVFrame& picture, compute::Stream& stream) {
    auto copy = lay_out_for_gpu(picture, *picture.hw_frames_ctx, [&](AVFrame& frame, size_t bytes) {
        frame.buf[0] = take_memory(bytes);
        return frame.buf[0]->data;
    });
    stream.follow(consumer_);
    for (const int plane : {0, 1})
        stream.copy_rows(copy->data[plane], copy->linesize[plane], picture.data[plane], picture.linesize[plane],
                         row_bytes(*copy), AV_CEIL_RSHIFT(picture.height, plane));
    stream.wait();
    return copy;
}

AVBufferRef* PictureStore::take_memory(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > pooled_bytes_) {
        close_pool();
        const auto hand_over = [](void* fresh, size_t) {
            return std::exchange(*static_cast<AVBufferRef**>(fresh), nullptr);
        };
        pool_ = allocated(av_buffer_pool_init2(bytes, &fresh_, hand_over, nullptr));
        pooled_bytes_ = bytes;
    }
    if (AVBufferRef* used = av_buffer_pool_get(pool_)) return used;
    // Allocating can throw, which must not happen inside FFmpeg.
    const auto stays_in_arena = [](void*, uint8_t*) {};
    fresh_ = av_buffer_create(arena_.take<uint8_t>(pooled_bytes_), pooled_bytes_, stays_in_arena, nullptr, 0);
    return allocated(av_buffer_pool_get(pool_));
}

Handle<AVFrame> lay_out_for_gpu(const AVFrame& picture, AVBufferRef& frames,
                                const std::function<uint8_t*(AVFrame&, size_t bytes)>& allocate) {
    auto frame = own(av_frame_alloc());
    check(av_frame_copy_props(frame.get(), &picture), "describe a picture");
    frame->format = AV_PIX_FMT_CUDA;
    frame->width = picture.width;
    frame->height = picture.height;
    frame->hw_frames_ctx = allocated(av_buffer_ref(&frames));
    frame->linesize[0] = frame->linesize[1] = FFALIGN(row_bytes(*frame), 128);
    const size_t luma_bytes = size_t{1} * frame->linesize[0] * FFALIGN(picture.height, 2);
    frame->data[0] = allocate(*frame, luma_bytes * 3 / 2);
    frame->data[1] = frame->data[0] + luma_bytes;
    return frame;
}

Handle<AVBufferRef> share_device(const compute::Device& device, const compute::Stream& stream) {
    Handle<AVBufferRef> shared(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
    if (!shared) return nullptr;
    AVCUDADeviceContext& cuda = cuda_context(*shared);
    cuda.cuda_ctx = static_cast<CUcontext>(device.cuda_context());
    cuda.stream = static_cast<CUstream>(stream.cuda_stream());
    return av_hwdevice_ctx_init(shared.get()) >= 0 ? std::move(shared) : nullptr;
}

Handle<AVFrame> download(const AVFrame& surface) {
    auto copy = own(av_frame_alloc());
    check(av_hwframe_transfer_data(copy.get(), &surface, 0), "copy a picture from the GPU");
    auto picture = to_planar(*copy);
    check(av_frame_copy_props(picture.get(), &surface), "describe a picture");
    // On the GPU, libavcodec crops only the right and the bottom.
    check(av_frame_apply_cropping(picture.get(), AV_FRAME_CROP_UNALIGNED), "crop a picture");
    return picture;
}

}  // namespace warp264::media
