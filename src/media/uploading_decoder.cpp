#include "media/uploading_decoder.hpp"

#include <atomic>

#include "media/cpu_decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/planes.hpp"
extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/hwcontext.h>
}

namespace warp264::media {
namespace {

std::atomic<int> uploading_decoders;

// dav1d works on as many frames at once as the root of its threads, up to eight.
int threads() { return std::min(4 * av_cpu_count(), 50); }

class UploadingDecoder final : public CpuDecoder {
public:
    UploadingDecoder(const Track& track, PictureStore& store)
        : CpuDecoder(track, threads()),
          store_(store),
          stream_(store.device().make_stream()),
          device_(share_device(store.device(), *stream_)) {
        ++uploading_decoders;
    }
    ~UploadingDecoder() override { --uploading_decoders; }
    UploadingDecoder(const UploadingDecoder&) = delete;
    UploadingDecoder& operator=(const UploadingDecoder&) = delete;

    [[nodiscard]] bool reaches_the_gpu() const { return device_ != nullptr; }

    [[nodiscard]] bool has_failed(const AVFrame* picture) const override {
        return CpuDecoder::has_failed(picture) ||
               (picture != nullptr && !PictureStore::takes(picture->format, picture->width, picture->height));
    }

    Handle<AVFrame> detach(Handle<AVFrame> picture) override {
        const Handle<AVFrame> staged = make_staged(*picture);
        interleave(*picture, *staged);
        return store_.copy(*staged, *stream_);
    }

private:
    // The same picture in mapped memory, from which the GPU copies by itself, but without its samples.
    Handle<AVFrame> make_staged(const AVFrame& picture) {
        const bool is_deep = picture.format == AV_PIX_FMT_YUV420P10;
        const int pitch = FFALIGN(picture.width * (is_deep ? 2 : 1), 128);
        auto staged = own(av_frame_alloc());
        check(av_frame_copy_props(staged.get(), &picture), "describe a picture");
        staged->format = AV_PIX_FMT_CUDA;
        staged->width = picture.width;
        staged->height = picture.height;
        staged->hw_frames_ctx = frames_for(is_deep ? AV_PIX_FMT_P010 : AV_PIX_FMT_NV12, picture.width, picture.height);
        staged->data[0] = staging_.reserve(size_t{3} * pitch * picture.height / 2);
        staged->data[1] = staged->data[0] + ptrdiff_t{pitch} * picture.height;
        staged->linesize[0] = staged->linesize[1] = pitch;
        return staged;
    }

    AVBufferRef* frames_for(AVPixelFormat layout, int width, int height) {
        const auto frames = [&]() -> auto& { return *reinterpret_cast<AVHWFramesContext*>(frames_->data); };
        if (!frames_ || frames().sw_format != layout || frames().width != width || frames().height != height) {
            frames_ = own(av_hwframe_ctx_alloc(device_.get()));
            frames().format = AV_PIX_FMT_CUDA;
            frames().sw_format = layout;
            frames().width = width;
            frames().height = height;
            check(av_hwframe_ctx_init(frames_.get()), "describe pictures on the GPU");
        }
        return allocated(av_buffer_ref(frames_.get()));
    }

    PictureStore& store_;
    std::unique_ptr<compute::Stream> stream_;
    Handle<AVBufferRef> device_;
    Handle<AVBufferRef> frames_;
    compute::Arena mapped_{store_.device(), compute::Memory::mapped};
    compute::Reusable<uint8_t> staging_{mapped_};
};

}  // namespace

std::unique_ptr<RunDecoder> open_uploading_decoder(const Track& track, PictureStore& store, bool is_first) {
    constexpr int cores_a_decoder = 4;
    if (!PictureStore::takes(track.parameters->format, track.width, track.height) ||
        (!is_first && uploading_decoders * cores_a_decoder >= av_cpu_count()))
        return nullptr;
    auto decoder = std::make_unique<UploadingDecoder>(track, store);
    return decoder->reaches_the_gpu() ? std::move(decoder) : nullptr;
}

}  // namespace warp264::media
