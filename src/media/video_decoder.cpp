#include "media/video_decoder.hpp"

#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"
#include "media/nvdec.hpp"

namespace warp264::media {
namespace {

constexpr size_t most_replay_bytes = size_t{256} << 20;

Handle<AVCodecContext> open_on_cpu(const Track& track, DecoderAlarm& alarm) {
    const AVCodecID id = track.parameters->codec_id;
    const AVCodec* codec = avcodec_find_decoder(id);
    if (codec == nullptr)
        throw std::runtime_error(fmt::format("FFmpeg has no decoder for its video ({})", avcodec_get_name(id)));
    auto decoder = make_decoder(*codec, track);
    decoder->thread_count = 0;
    alarm.attach_to(*decoder);
    check(avcodec_open2(decoder.get(), codec, nullptr), "open the video decoder");
    return decoder;
}

bool is_concealed(const AVFrame& picture) {
    return picture.decode_error_flags != 0 || (picture.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

}  // namespace

VideoDecoder::VideoDecoder(Track track, PacketSource packets, compute::Device& device, Warnings& warnings)
    : track_(std::move(track)), packets_(std::move(packets)), warnings_(warnings), stream_(device.make_stream()) {
    if (device.is_cuda()) nvdec_ = open_nvdec(track_, device, *stream_, nvdec_alarm_);
    if (!nvdec_) change_to_cpu();
}

VideoDecoder::~VideoDecoder() {
    try {
        stream_->wait();  // Queued work still reads the decoder's surfaces.
    } catch (const std::runtime_error&) {
        // A GPU that has failed reads nothing more, and those who wait for that work report it.
    }
}

std::string VideoDecoder::name() const { return !cpu_ ? "nvdec" : nvdec_has_delivered_ ? "nvdec+cpu" : "cpu"; }

Ratio VideoDecoder::bitstream_frame_rate() const { return from_av(codec().framerate); }

void VideoDecoder::change_to_cpu() {
    take_logged_error();
    cpu_ = open_on_cpu(track_, cpu_alarm_);
    drained_ = false;
}

int VideoDecoder::feed() {
    Handle<AVPacket> data = cpu_ ? replay_.take() : nullptr;
    if (!data)
        if (auto packet = packets_()) data = std::move(packet->data);
    if (!data) return std::exchange(drained_, true) ? AVERROR_EOF : avcodec_send_packet(&codec(), nullptr);

    seconds_ = seconds_of(*data, track_).value_or(seconds_);
    const int status = avcodec_send_packet(&codec(), data.get());
    if (cpu_) return status;
    // NVDEC conceals damage in its own way, and the output must not depend on the decoder.
    if ((data->flags & AV_PKT_FLAG_CORRUPT) != 0 || replay_.bytes() > most_replay_bytes) nvdec_alarm_.raise();
    replay_.keep(std::move(data));
    return status;
}

// Gives 0 with a picture, EAGAIN after feeding the decoder a packet, or what went wrong.
int VideoDecoder::decode(AVFrame& picture) {
    const int received = avcodec_receive_frame(&codec(), &picture);
    if (received != AVERROR(EAGAIN)) return received;
    const int sent = feed();
    return sent < 0 ? sent : received;
}

Handle<AVFrame> VideoDecoder::next_from_nvdec() {
    auto picture = own(av_frame_alloc());
    int status = AVERROR(EAGAIN);
    while (status == AVERROR(EAGAIN) && !nvdec_alarm_.is_raised()) status = decode(*picture);
    if (status == AVERROR_EOF && nvdec_has_delivered_ && !nvdec_alarm_.is_raised()) return nullptr;
    if (status < 0 || nvdec_alarm_.is_raised() || picture->format != AV_PIX_FMT_CUDA || is_concealed(*picture)) {
        change_to_cpu();
        return next_from_cpu();
    }
    nvdec_has_delivered_ = true;
    replay_.note(*picture);
    return picture;
}

Handle<AVFrame> VideoDecoder::next_from_cpu() {
    auto picture = own(av_frame_alloc());
    for (;;) {
        const int status = decode(*picture);
        if (cpu_alarm_.reset()) warnings_.add_damage(seconds_);
        if (status == AVERROR_EOF) return nullptr;
        if (status == AVERROR(EAGAIN)) continue;
        if (status == AVERROR(ENOMEM)) check(status, "decode the video");
        take_logged_error();
        if (status < 0 || is_concealed(*picture)) warnings_.add_damage(seconds_);
        if (status >= 0 && !replay_.was_shown(*picture)) return picture;
    }
}

Handle<AVFrame> VideoDecoder::next() { return cpu_ ? next_from_cpu() : next_from_nvdec(); }

}  // namespace warp264::media
