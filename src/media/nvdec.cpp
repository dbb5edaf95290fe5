#include "media/nvdec.hpp"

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

// Handing over a picture waits until it is decoded. With frame threads, the next ones are queued on the engine by then,
// so it does not idle while we use the picture. Each thread takes one of the 32 surfaces.
constexpr int pictures_in_flight = 3;

// Only codecs whose standards fix every bit of the picture, so that the output does not depend on the decoder.
const AVCodec* exact_decoder(const AVCodecParameters& codec) {
    constexpr int baseline = 66, main = 77, high = 100;
    const int profile = codec.profile & 0xff;  // without the constraint flags
    switch (codec.codec_id) {
        case AV_CODEC_ID_H264:
            if (profile != baseline && profile != main && profile != high) return nullptr;
            [[fallthrough]];
        case AV_CODEC_ID_HEVC:
        case AV_CODEC_ID_VP8:
        case AV_CODEC_ID_VP9:
        case AV_CODEC_ID_AV1:
            // FFmpeg's own decoders, which drive NVDEC, bear the names of their codecs.
            return avcodec_find_decoder_by_name(avcodec_get_name(codec.codec_id));
        default:
            return nullptr;
    }
}

// Called at each change of format, and once more without AV_PIX_FMT_CUDA if the GPU then refuses.
AVPixelFormat choose_format(AVCodecContext* decoder, const AVPixelFormat* offered) {
    const AVPixelFormat planar = decoder->sw_pix_fmt;
    const bool wanted =
        (planar == AV_PIX_FMT_YUV420P || planar == AV_PIX_FMT_YUVJ420P || planar == AV_PIX_FMT_YUV420P10) &&
        decoder->coded_width % 2 == 0 && decoder->coded_height % 2 == 0;
    for (; wanted && *offered != AV_PIX_FMT_NONE; ++offered)
        if (*offered == AV_PIX_FMT_CUDA) return AV_PIX_FMT_CUDA;
    DecoderAlarm::raise_for(*decoder);
    return AV_PIX_FMT_NONE;
}

// Left to itself, FFmpeg would make a second context and work on the null stream.
AVBufferRef* share_device(const compute::Device& device, const compute::Stream& stream) {
    auto* const context = static_cast<CUcontext>(device.cuda_context());
    auto* const queue = static_cast<CUstream>(stream.cuda_stream());
    AVBufferRef* shared = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
    if (shared == nullptr) return nullptr;
    auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(shared->data)->hwctx);
    cuda.cuda_ctx = context;
    cuda.stream = queue;
    if (av_hwdevice_ctx_init(shared) < 0) av_buffer_unref(&shared);
    return shared;
}

}  // namespace

Handle<AVCodecContext> open_nvdec(const Track& track, const compute::Device& device, const compute::Stream& stream,
                                  DecoderAlarm& alarm) {
    const AVCodec* codec = exact_decoder(*track.parameters);
    if (codec == nullptr) return nullptr;
    auto decoder = make_decoder(*codec, track);
    decoder->hw_device_ctx = share_device(device, stream);
    decoder->get_format = choose_format;
    alarm.attach_to(*decoder);
    decoder->thread_type = FF_THREAD_FRAME;
    decoder->thread_count = pictures_in_flight;
    if (decoder->hw_device_ctx == nullptr || avcodec_open2(decoder.get(), codec, nullptr) < 0) return nullptr;
    return decoder;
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

int64_t nvdec_bytes(const AVFrame& picture) {
    if (picture.format != AV_PIX_FMT_CUDA) return 0;
    const auto& pool = *reinterpret_cast<const AVHWFramesContext*>(picture.hw_frames_ctx->data);
    // libavcodec asks for as many surfaces to hand over as to decode into, and may hide their number.
    constexpr int usual_surfaces = 16;
    const int64_t surfaces = 2 * std::max(pool.initial_pool_size, usual_surfaces);
    return surfaces * picture.linesize[0] * pool.height * 3 / 2;
}

}  // namespace warp264::media
