#include "media/nvdec.hpp"

#include <utility>

#include "media/borrowed_decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/last_decoders.hpp"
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

int64_t bytes_of_picture(const Track& track) {
    return picture_bytes(track.parameters->format, track.width, track.height);
}

// libavcodec asks for as many surfaces to hand over as to decode into. Then come the copies that are in use.
constexpr int pictures_a_decoder = 2 * 14 + 4;

std::unique_ptr<OpenDecoder> open_decoder(const AVCodec& codec, const Track& track, compute::Device& device) {
    auto decoder = std::make_unique<OpenDecoder>();
    decoder->stream = device.make_stream();
    decoder->codec = make_decoder(codec, track);
    decoder->device_bytes = pictures_a_decoder * bytes_of_picture(track);
    AVCodecContext& context = *decoder->codec;
    context.hw_device_ctx = share_device(device, *decoder->stream);
    context.get_format = choose_format;
    decoder->alarm.attach_to(context);
    context.thread_type = FF_THREAD_FRAME;
    context.thread_count = pictures_in_flight;
    if (context.hw_device_ctx == nullptr || avcodec_open2(&context, &codec, nullptr) < 0) return nullptr;
    return decoder;
}

ParallelDecoder::Plan plan_for(const Track& track, const compute::Device& device, std::optional<int64_t> budget) {
    constexpr int64_t most_decoders = 7;  // More than a card has only share its engines.
    // So many keep up with the default preset, and are open before the wavefront runs, which makes opening far slower.
    constexpr int eager_decoders = 6;
    constexpr int64_t pictures_wanted = 512;
    constexpr int64_t most_by_default = int64_t{8} << 30;
    const int64_t picture = bytes_of_picture(track);
    const int64_t room = std::min(
        budget.value_or(std::min<int64_t>(most_by_default, device.free_memory() / 6)) / picture, pictures_wanted);
    // A further decoder needs at least as much again for its pictures.
    const int64_t further = std::min(room / (2 * pictures_a_decoder), most_decoders - 1);
    constexpr int64_t bytes_while_opening = 500'000'000;  // of pictures that an engine decodes meanwhile
    return {.most_decoders = int(1 + further),
            .most_bytes = further > 0 ? room * picture : 0,
            .decoder_bytes = pictures_a_decoder * picture,
            .opening_packets = int(std::clamp<int64_t>(bytes_while_opening / picture, 20, 320)),
            .eager_decoders = eager_decoders};
}

}  // namespace

class Nvdec::Decoder final : public RunDecoder {
public:
    Decoder(Nvdec& owner, const AVCodec& codec, DecoderShelf* shelf)
        : owner_(owner), decoder_(owner.track_, shelf, [&owner, &codec, shelf] {
              return open_decoder(codec, owner.track_, shelf != nullptr ? shelf->device() : owner.device_);
          }) {}

    [[nodiscard]] bool is_open() const { return bool(decoder_); }
    [[nodiscard]] AVCodecContext& codec() const override { return *decoder_->codec; }
    int send(const AVPacket* packet) override { return decoder_.send(packet); }
    int receive(AVFrame& picture) override { return decoder_.receive(picture); }

    [[nodiscard]] bool has_failed(const AVFrame* picture) const override {
        return decoder_->alarm.is_raised() ||
               (picture != nullptr && (picture->format != AV_PIX_FMT_CUDA || is_concealed(*picture)));
    }

    Handle<AVFrame> detach(Handle<AVFrame> surface) override {
        const AVPixelFormat format = reinterpret_cast<AVHWFramesContext*>(surface->hw_frames_ctx->data)->sw_format;
        const int row_bytes = FFALIGN(surface->width, 2) * (format == AV_PIX_FMT_NV12 ? 1 : 2);
        const int pitch = FFALIGN(row_bytes, 128);
        const int height = FFALIGN(surface->height, 2);
        auto copy = own(av_frame_alloc());
        check(av_frame_copy_props(copy.get(), surface.get()), "describe a picture");
        copy->format = AV_PIX_FMT_CUDA;
        copy->width = surface->width;
        copy->height = surface->height;
        copy->hw_frames_ctx = allocated(av_buffer_ref(surface->hw_frames_ctx));
        copy->buf[0] = owner_.take_memory(size_t{3} * pitch * height / 2);
        decoder_->stream->follow(owner_.consumer_);
        for (int plane = 0; plane < 2; ++plane) {
            copy->data[plane] = copy->buf[0]->data + ptrdiff_t{plane} * pitch * height;
            copy->linesize[plane] = pitch;
            decoder_->stream->copy_rows(copy->data[plane], pitch, surface->data[plane], surface->linesize[plane],
                                        row_bytes, height >> plane);
        }
        decoder_->stream->wait();
        return copy;
    }

private:
    Nvdec& owner_;
    BorrowedDecoder decoder_;
};

Nvdec::Nvdec(const Track& track, compute::Device& device, compute::Stream& consumer, std::optional<int64_t> budget)
    : track_(track),
      device_(device),
      consumer_(consumer),
      plan_(plan_for(track, device, budget)),
      arena_(device, compute::Memory::device, plan_.most_bytes / 16) {
    close_retired_decoders();
}

Nvdec::~Nvdec() { close_pool(); }

void Nvdec::close_pool() {
    av_buffer_pool_uninit(&pool_);
    av_buffer_unref(&fresh_);  // A picture may have come back before the pool needed it.
}

std::unique_ptr<RunDecoder> Nvdec::open() {
    const AVCodec* codec = exact_decoder(*track_.parameters);
    if (codec == nullptr) return nullptr;
    auto decoder = std::make_unique<Decoder>(*this, *codec, DecoderShelf::on(device_));
    return decoder->is_open() ? std::move(decoder) : nullptr;
}

AVBufferRef* Nvdec::take_memory(size_t bytes) {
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
