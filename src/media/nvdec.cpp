#include "media/nvdec.hpp"

#include "media/borrowed_decoder.hpp"
#include "media/ffmpeg.hpp"
#include "media/nvdec_status.hpp"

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
    const bool wanted = PictureStore::takes(decoder->sw_pix_fmt, decoder->coded_width, decoder->coded_height);
    for (; wanted && *offered != AV_PIX_FMT_NONE; ++offered)
        if (*offered == AV_PIX_FMT_CUDA) return AV_PIX_FMT_CUDA;
    DecoderAlarm::raise_for(*decoder);
    return AV_PIX_FMT_NONE;
}

std::unique_ptr<OpenDecoder> open_decoder(const AVCodec& codec, const Track& track, compute::Device& device,
                                          bool queues_ahead) {
    auto decoder = std::make_unique<OpenDecoder>();
    decoder->stream = device.make_stream();
    decoder->codec = make_decoder(codec, track);
    decoder->device_bytes = nvdec_bytes(track);
    AVCodecContext& context = *decoder->codec;
    context.hw_device_ctx = share_device(device, *decoder->stream).release();
    context.get_format = choose_format;
    ask_for_surfaces(context);
    decoder->alarm.attach_to(context);
    context.thread_type = FF_THREAD_FRAME;
    context.thread_count = queues_ahead ? pictures_in_flight : 1;
    if (context.hw_device_ctx == nullptr || avcodec_open2(&context, &codec, nullptr) < 0) return nullptr;
    return decoder;
}

class Nvdec final : public RunDecoder {
public:
    Nvdec(const Track& track, PictureStore& store, const AVCodec& codec, DecoderShelf* shelf, bool queues_ahead)
        : store_(store), decoder_(track, shelf, [&track, &store, &codec, shelf, queues_ahead] {
              return open_decoder(codec, track, shelf != nullptr ? shelf->device() : store.device(), queues_ahead);
          }) {}

    [[nodiscard]] bool is_open() const { return bool(decoder_); }
    [[nodiscard]] AVCodecContext& codec() const override { return *decoder_->codec; }
    int send(const AVPacket* packet) override { return decoder_.send(packet); }
    int receive(AVFrame& picture) override { return decoder_.receive(picture); }

    [[nodiscard]] bool has_failed(const AVFrame* picture) const override {
        return decoder_->alarm.is_raised() ||
               (picture != nullptr && (picture->format != AV_PIX_FMT_CUDA || is_concealed(*picture)));
    }

    [[nodiscard]] bool has_met_damage() const override { return decoder_.has_met_damage(); }

    Handle<AVFrame> detach(Handle<AVFrame> surface) override { return store_.copy(*surface, *decoder_->stream); }

private:
    PictureStore& store_;
    BorrowedDecoder decoder_;
};

}  // namespace

int64_t nvdec_bytes(const Track& track) {
    // libavcodec asks for as many surfaces to hand over as to decode into. Then come the copies that are in use.
    constexpr int pictures = 2 * 14 + 4;
    return pictures * picture_bytes(track);
}

std::unique_ptr<RunDecoder> open_nvdec(const Track& track, PictureStore& store, bool queues_ahead) {
    const AVCodec* codec = exact_decoder(*track.parameters);
    if (codec == nullptr) return nullptr;
    auto decoder = std::make_unique<Nvdec>(track, store, *codec, DecoderShelf::on(store.device()), queues_ahead);
    return decoder->is_open() ? std::move(decoder) : nullptr;
}

}  // namespace warp264::media
