#include "media/video_decoder.hpp"

#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

constexpr size_t most_replay_bytes = size_t{352} << 20;

}  // namespace

VideoDecoder::VideoDecoder(Track track, PacketSource packets, compute::Device& device, Warnings& warnings,
                           std::optional<int64_t> budget)
    : track_(std::move(track)),
      packets_(std::move(packets)),
      device_(device),
      warnings_(warnings),
      budget_(budget),
      stream_(device.make_stream()),
      comeback_(*track_.parameters) {
    if (device.is_cuda())
        start_runs(GpuDecoder::Engine::nvdec);
    else
        cpu_.emplace(track_);
}

VideoDecoder::~VideoDecoder() {
    try {
        stream_->wait();  // Queued work still reads the pictures.
    } catch (const std::runtime_error&) {
        // A GPU that has failed reads nothing more, and those who wait for that work report it.
    }
}

std::string VideoDecoder::name() const {
    if (!runs_have_delivered_ || gpu_->engine() == GpuDecoder::Engine::cpu) return "cpu";
    return cpu_has_taken_over_ ? "nvdec+cpu" : "nvdec";
}

Ratio VideoDecoder::bitstream_frame_rate() const {
    return cpu_ ? from_av(cpu_->codec().framerate) : gpu_->runs().bitstream_frame_rate();
}

int64_t VideoDecoder::device_bytes() const { return runs_have_delivered_ ? gpu_->most_bytes() : 0; }

Handle<AVPacket> VideoDecoder::read() {
    if (Handle<AVPacket> data = refused_.take()) return data;
    std::optional<Packet> packet = packets_();
    if (packet && gpu_) comeback_.follow(*packet->data);
    return packet ? std::move(packet->data) : nullptr;
}

void VideoDecoder::start_runs(GpuDecoder::Engine engine) {
    const auto read_and_keep = [this] {
        Handle<AVPacket> data = read();
        if (data) replay_.keep(own(av_packet_clone(data.get())));
        return data;
    };
    refused_ = std::exchange(replay_, {});
    gpu_.emplace(track_, read_and_keep, engine, device_, *stream_, budget_);
}

Handle<AVFrame> VideoDecoder::next_from_runs() {
    if (replay_.bytes() <= most_replay_bytes) {
        Handle<AVFrame> picture = gpu_->runs().next();
        if (picture) {
            runs_have_delivered_ = true;
            replay_.note(*picture);
        }
        if (picture || (runs_have_delivered_ && !gpu_->runs().has_failed())) return picture;
    }
    // One decoder of AV1 keeps about four cores busy. Those of other codecs gain nothing side by side.
    if (!runs_have_delivered_ && gpu_->engine() == GpuDecoder::Engine::nvdec &&
        track_.parameters->codec_id == AV_CODEC_ID_AV1) {
        start_runs(GpuDecoder::Engine::cpu);
        return next_from_runs();
    }
    cpu_.emplace(track_);
    cpu_has_taken_over_ = true;
    Handle<AVFrame> picture = next_from_cpu();
    if (gpu_->runs().has_met_damage()) note_damage();  // The CPU's decoder of HEVC notices little.
    return picture;
}

int VideoDecoder::feed() {
    Handle<AVPacket> data = replay_.take();
    if (!data) data = read();
    if (!data) return std::exchange(drained_, true) ? AVERROR_EOF : cpu_->send(nullptr);
    seconds_ = seconds_of(*data, track_).value_or(seconds_);
    return cpu_->send(data.get());
}

// Gives 0 with a picture, EAGAIN after feeding the decoder a packet, or what went wrong.
int VideoDecoder::decode(AVFrame& picture) {
    const int received = cpu_->receive(picture);
    if (received != AVERROR(EAGAIN)) return received;
    const int sent = feed();
    return sent < 0 ? sent : received;
}

void VideoDecoder::note_damage() {
    warnings_.add_damage(seconds_);
    // If the CPU gave the first picture, the encoder has had all of a budget.
    if (runs_have_delivered_ || !budget_) comeback_.note_damage();
}

Handle<AVFrame> VideoDecoder::next_from_cpu() {
    auto picture = own(av_frame_alloc());
    for (;;) {
        const int status = decode(*picture);
        if (cpu_->alarm().reset()) note_damage();
        if (status == AVERROR_EOF) return nullptr;
        if (status == AVERROR(EAGAIN)) continue;
        // dav1d 1.5 reports this for pictures whose references it could not decode.
        const bool follows_damage = has_rejected_data_ && track_.parameters->codec_id == AV_CODEC_ID_AV1;
        if (status == AVERROR(ENOMEM) && !follows_damage) check(status, "decode the video");
        has_rejected_data_ |= status < 0;
        take_logged_error();
        if (status < 0 || is_concealed(*picture)) note_damage();
        if (status >= 0 && !replay_.was_shown(*picture)) return picture;
    }
}

Handle<AVFrame> VideoDecoder::next() {
    for (;;) {
        Handle<AVFrame> picture = cpu_ ? next_from_cpu() : next_from_runs();
        if (!picture) return nullptr;
        if (comeback_.was_shown(*picture)) continue;
        std::optional<ReplayBuffer> packets = cpu_ && !drained_ ? comeback_.packets_from(*picture) : std::nullopt;
        if (!packets) return picture;
        cpu_.reset();
        replay_ = std::move(*packets);
        start_runs(gpu_->engine());
    }
}

}  // namespace warp264::media
