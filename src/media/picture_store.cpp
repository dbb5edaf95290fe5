#include "media/picture_store.hpp"

#include <utility>

#include "media/ffmpeg.hpp"
#include "media/planes.hpp"

// FFmpeg's header needs only these two types of CUDA's, and skips <cuda.h> when it sees a version.
#define CUDA_VERSION 12000
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

namespace warp264::media {
namespace {

// Where the chroma follows the luma after at most a few spare rows, one call of the driver copies both.
std::optional<int> row_of_chroma(const AVFrame& picture) {
    constexpr int most_spare_rows = 64;
    const int pitch = picture.linesize[0];
    if (picture.buf[1] != nullptr || picture.linesize[1] != pitch) return std::nullopt;
    const auto [rows, rest] = std::div(picture.data[1] - picture.data[0], ptrdiff_t{pitch});
    if (rest != 0 || rows < picture.height || rows > picture.height + most_spare_rows) return std::nullopt;
    return int(rows);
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
    const int row_bytes = FFALIGN(picture.width, 2) * (layout_of(picture) == AV_PIX_FMT_NV12 ? 1 : 2);
    const int pitch = FFALIGN(row_bytes, 128);
    const std::optional<int> chroma_row = row_of_chroma(picture);
    const int chroma_rows = (picture.height + 1) / 2;
    const int luma_rows = chroma_row.value_or(2 * chroma_rows);
    auto copy = own(av_frame_alloc());
    check(av_frame_copy_props(copy.get(), &picture), "describe a picture");
    copy->format = AV_PIX_FMT_CUDA;
    copy->width = picture.width;
    copy->height = picture.height;
    copy->hw_frames_ctx = allocated(av_buffer_ref(picture.hw_frames_ctx));
    copy->buf[0] = take_memory(size_t{1} * pitch * (luma_rows + chroma_rows));
    copy->data[0] = copy->buf[0]->data;
    copy->data[1] = copy->data[0] + ptrdiff_t{pitch} * luma_rows;
    copy->linesize[0] = copy->linesize[1] = pitch;
    stream.follow(consumer_);
    const auto copy_from = [&](int plane, int rows) {
        stream.copy_rows(copy->data[plane], pitch, picture.data[plane], picture.linesize[plane], row_bytes, rows);
    };
    copy_from(0, chroma_row ? luma_rows + chroma_rows : luma_rows);
    if (!chroma_row) copy_from(1, chroma_rows);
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

Handle<AVBufferRef> share_device(const compute::Device& device, const compute::Stream& stream) {
    Handle<AVBufferRef> shared(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
    if (!shared) return nullptr;
    auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(shared->data)->hwctx);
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
