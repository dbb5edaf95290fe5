#include "media/video_decoder.hpp"

#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"
#include "media/nvdec.hpp"

namespace warp264::media {
namespace {

constexpr size_t longest_trial = 600;  // packets

Handle<AVCodecContext> open_on_cpu(const Track& track) {
    const AVCodecID id = track.parameters->codec_id;
    const AVCodec* codec = avcodec_find_decoder(id);
    if (codec == nullptr)
        throw std::runtime_error(fmt::format("FFmpeg has no decoder for its video ({})", avcodec_get_name(id)));
    auto decoder = make_decoder(*codec, track);
    decoder->thread_count = 0;
    decoder->flags |= AV_CODEC_FLAG_UNALIGNED;  // Otherwise part of a left margin may stay in the picture.
    check(avcodec_open2(decoder.get(), codec, nullptr), "open the video decoder");
    return decoder;
}

}  // namespace

VideoDecoder::VideoDecoder(Track track, PacketSource packets, compute::Device& device, Warnings& warnings)
    : track_(std::move(track)), packets_(std::move(packets)), warnings_(warnings) {
    if (device.is_cuda()) {
        stream_ = device.make_stream();
        codec_ = open_nvdec(track_, device, *stream_);
    }
    uses_nvdec_ = on_trial_ = codec_ != nullptr;
    if (!codec_) restart_on_cpu();
}

VideoDecoder::~VideoDecoder() {
    try {
        if (stream_) stream_->wait();  // Queued copies still read the decoder's surfaces.
    } catch (const std::runtime_error&) {
        // A GPU that has failed reads nothing more, and those who wait for the copies report it.
    }
}

Ratio VideoDecoder::bitstream_frame_rate() const { return from_av(codec_->framerate); }

void VideoDecoder::restart_on_cpu() {
    take_logged_error();
    codec_ = open_on_cpu(track_);
    uses_nvdec_ = on_trial_ = drained_ = false;
}

int VideoDecoder::feed() {
    Handle<AVPacket> data;
    if (!on_trial_ && !backlog_.empty()) {
        data = std::move(backlog_.front());
        backlog_.pop_front();
    } else if (auto packet = packets_()) {
        data = std::move(packet->data);
    }
    if (!data && drained_) return AVERROR_EOF;
    drained_ = !data;
    if (data && data->dts != AV_NOPTS_VALUE) seconds_ = to_seconds(data->dts, track_.time_base);
    const int status = avcodec_send_packet(codec_.get(), data.get());
    if (on_trial_ && data) backlog_.push_back(std::move(data));
    return status;
}

void VideoDecoder::handle_error(int status) {
    const bool gpu_failed = uses_nvdec_ && (status == AVERROR_EXTERNAL || status == AVERROR_UNKNOWN);
    if (gpu_failed || status == AVERROR(ENOMEM)) check(status, "decode the video");
    take_logged_error();
    warnings_.add_damage(seconds_);
}

Handle<AVFrame> VideoDecoder::next() {
    auto frame = own(av_frame_alloc());
    for (;;) {
        int status = avcodec_receive_frame(codec_.get(), frame.get());
        const bool received = status >= 0;
        if (status == AVERROR(EAGAIN)) status = feed();

        const bool refused = received ? frame->format != AV_PIX_FMT_CUDA : status < 0 && status != AVERROR_INVALIDDATA;
        if (on_trial_ && (refused || backlog_.size() > longest_trial)) {
            av_frame_unref(frame.get());
            restart_on_cpu();
        } else if (received) {
            break;
        } else if (status == AVERROR_EOF) {
            return nullptr;
        } else if (status < 0) {
            handle_error(status);
        }
    }
    if (std::exchange(on_trial_, false)) backlog_.clear();
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) warnings_.add_damage(seconds_);
    return frame;
}

}  // namespace warp264::media
