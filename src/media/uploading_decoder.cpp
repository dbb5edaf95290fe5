#include "media/uploading_decoder.hpp"

#include <atomic>

#include "compute/cpu_device.hpp"
#include "media/cpu_decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_cuda.hpp"
#include "media/planes.hpp"

namespace warp264::media {
namespace {

std::atomic<int> uploading_decoders;

// dav1d works on as many frames at once as the root of its threads, up to eight.
int threads() { return std::min(4 * compute::usable_cpu_threads(), 50); }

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
        // The GPU copies from mapped memory by itself.
        const Handle<AVFrame> staged = lay_out_for_gpu(*picture, frames_for(*picture),
                                                       [&](AVFrame&, size_t bytes) { return staging_.reserve(bytes); });
        interleave(*picture, *staged);
        return store_.copy(*staged, *stream_);
    }

private:
    AVBufferRef& frames_for(const AVFrame& picture) {
        const AVPixelFormat layout = picture.format == AV_PIX_FMT_YUV420P10 ? AV_PIX_FMT_P010 : AV_PIX_FMT_NV12;
        const int width = picture.width, height = picture.height;
        const auto frames = [&]() -> auto& { return frames_context(*frames_); };
        if (!frames_ || frames().sw_format != layout || frames().width != width || frames().height != height) {
            frames_ = own(av_hwframe_ctx_alloc(device_.get()));
            frames().format = AV_PIX_FMT_CUDA;
            frames().sw_format = layout;
            frames().width = width;
            frames().height = height;
            check(av_hwframe_ctx_init(frames_.get()), "describe pictures on the GPU");
        }
        return *frames_;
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
        (!is_first && uploading_decoders * cores_a_decoder >= compute::usable_cpu_threads()))
        return nullptr;
    auto decoder = std::make_unique<UploadingDecoder>(track, store);
    return decoder->reaches_the_gpu() ? std::move(decoder) : nullptr;
}

}  // namespace warp264::media
