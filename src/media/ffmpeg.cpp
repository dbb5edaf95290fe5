#include "media/ffmpeg.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace warp264::media {
namespace {

thread_local std::array<char, 256> logged_error{};

void remember_error(void* /*source*/, int level, const char* format, va_list arguments) {
    if (level <= AV_LOG_ERROR && logged_error[0] == 0)
        std::vsnprintf(logged_error.data(), logged_error.size(), format, arguments);
}

}  // namespace

void Release::operator()(AVAudioFifo* fifo) const { av_audio_fifo_free(fifo); }
void Release::operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
void Release::operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
void Release::operator()(AVFrame* frame) const { av_frame_free(&frame); }
void Release::operator()(AVIOContext* file) const { avio_close(file); }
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

std::string take_logged_error() {
    std::string message = logged_error.data();
    logged_error[0] = 0;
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

Handle<AVIOContext> open_file(const std::filesystem::path& path, int flags) {
    AVIOContext* file = nullptr;
    check(avio_open(&file, file_url(path).c_str(), flags), "open it");
    return own(file);
}

Handle<AVCodecContext> make_decoder(const AVCodec& codec, const Track& track) {
    auto decoder = own(avcodec_alloc_context3(&codec));
    check(avcodec_parameters_to_context(decoder.get(), track.parameters.get()), "set up a decoder");
    decoder->pkt_timebase = to_av(track.time_base);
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

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)  // FFmpeg 6.1

int64_t duration_of(const AVFrame& frame) { return frame.duration; }
bool is_interlaced(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0; }

static const uint8_t* find_display_matrix(const AVStream& stream) {
    const AVCodecParameters& codec = *stream.codecpar;
    const auto* found =
        av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return found != nullptr ? found->data : nullptr;
}

static uint8_t* add_display_matrix(AVStream& stream) {
    AVCodecParameters& codec = *stream.codecpar;
    return allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data,
                                             AV_PKT_DATA_DISPLAYMATRIX, sizeof(DisplayMatrix), 0))
        ->data;
}

#else

int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame != 0; }

static const uint8_t* find_display_matrix(const AVStream& stream) {
    return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
}

static uint8_t* add_display_matrix(AVStream& stream) {
    return allocated(av_stream_new_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, sizeof(DisplayMatrix)));
}

#endif

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream) {
    const uint8_t* found = find_display_matrix(stream);
    if (found == nullptr) return std::nullopt;
    DisplayMatrix matrix;
    std::memcpy(matrix.data(), found, sizeof(matrix));
    return matrix;
}

void set_display_matrix(AVStream& stream, const DisplayMatrix& matrix) {
    std::memcpy(add_display_matrix(stream), matrix.data(), sizeof(matrix));
}

}  // namespace warp264::media
