#include "media/ffmpeg.hpp"

#include <fmt/format.h>

#include <array>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "media/decoder_alarm.hpp"
#include "media/limits.hpp"

namespace warp264::media {
namespace {

thread_local std::array<char, 256> first_error{};

void remember_error(void* source, int level, const char* format, va_list arguments) {
    if (level <= AV_LOG_INFO) DecoderAlarm::hear(source, format);
    if (level <= AV_LOG_ERROR && first_error[0] == 0)
        std::vsnprintf(first_error.data(), first_error.size(), format, arguments);
}

}  // namespace

void Release::operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
void Release::operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
void Release::operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
void Release::operator()(AVFrame* frame) const { av_frame_free(&frame); }
void Release::operator()(AVPacket* packet) const { av_packet_free(&packet); }
void Release::operator()(SwrContext* resampler) const { swr_free(&resampler); }
void Release::operator()(SwsContext* scaler) const { sws_freeContext(scaler); }

void Release::operator()(AVFormatContext* format) const {
    if (format->iformat != nullptr)
        avformat_close_input(&format);
    else
        avformat_free_context(format);
}

void capture_log() {
    static std::once_flag once;
    std::call_once(once, av_log_set_callback, remember_error);
}

const char* logged_error() { return first_error.data(); }

std::string take_logged_error() {
    std::string message = first_error.data();
    first_error[0] = 0;
    message.erase(message.find_last_not_of(" .\n") + 1);
    return message;
}

int check(int status, std::string_view action) {
    const std::string detail = take_logged_error();
    if (status >= 0) return status;
    std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
    av_strerror(status, cause.data(), cause.size());
    if (detail.empty()) throw std::runtime_error(fmt::format("cannot {}: {}", action, cause.data()));
    throw std::runtime_error(fmt::format("cannot {}: {} ({})", action, detail, cause.data()));
}

const char* muxer_name(Container container) {
    return std::array{"mp4", "matroska", "mpegts", "h264"}[static_cast<size_t>(container)];
}

Handle<AVCodecContext> make_decoder(const AVCodec& codec, const Track& track) {
    auto decoder = own(avcodec_alloc_context3(&codec));
    check(avcodec_parameters_to_context(decoder.get(), track.parameters.get()), "set up a decoder");
    decoder->pkt_timebase = to_av(track.time_base);
    decoder->max_pixels = most_padded_pixels;
    decoder->flags |= AV_CODEC_FLAG_UNALIGNED;  // Otherwise part of a left margin may stay in the picture.
    return decoder;
}

Handle<AVPacket> receive_packet(AVCodecContext& encoder) {
    auto packet = own(av_packet_alloc());
    const int status = avcodec_receive_packet(&encoder, packet.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return nullptr;
    check(status, "encode");
    return packet;
}

Handle<AVCodecParameters> parameters_of(const AVCodecContext& codec) {
    auto parameters = own(avcodec_parameters_alloc());
    check(avcodec_parameters_from_context(parameters.get(), &codec), "describe a track");
    return parameters;
}

Handle<AVFrame> make_picture(AVPixelFormat format, int width, int height) {
    auto picture = own(av_frame_alloc());
    picture->format = format;
    picture->width = width;
    picture->height = height;
    check(av_frame_get_buffer(picture.get(), 0), "allocate a picture");
    return picture;
}

Handle<AVPacket> make_packet(std::span<const uint8_t> bytes) {
    auto data = own(av_packet_alloc());
    check(av_new_packet(data.get(), static_cast<int>(bytes.size())), "allocate a packet");
    std::ranges::copy(bytes, data->data);
    return data;
}

uint8_t* padded_copy(std::span<const uint8_t> bytes) {
    auto* copy = static_cast<uint8_t*>(allocated(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
    std::ranges::copy(bytes, copy);
    return copy;
}

std::optional<double> seconds_of(const AVPacket& data, const Track& track) {
    const int64_t time = data.pts != AV_NOPTS_VALUE ? data.pts : data.dts;
    if (time == AV_NOPTS_VALUE) return std::nullopt;
    return to_seconds(time, track.time_base);
}

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 30, 100)  // FFmpeg 6.0
int64_t duration_of(const AVFrame& frame) { return frame.duration; }
#else
int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
#endif

#ifdef AV_FRAME_FLAG_KEY  // FFmpeg 6.1

bool is_key(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }
bool is_interlaced(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0; }
bool is_top_field_first(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0; }

#else

bool is_key(const AVFrame& frame) { return frame.key_frame != 0; }
bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame != 0; }
bool is_top_field_first(const AVFrame& frame) { return frame.top_field_first != 0; }

#endif

}  // namespace warp264::media
