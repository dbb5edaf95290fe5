// FFmpeg's headers, its error handling and the differences between its versions. Private to src/media.
#pragma once
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/audio_fifo.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include <filesystem>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "media/handles.hpp"
#include "media/track.hpp"

namespace warp264::media {

// Silences FFmpeg's log for the whole process. Its errors then explain failures in `check`.
void capture_log();

// The first error that FFmpeg logged on this thread since the last call, or nothing.
std::string take_logged_error();

// Passes on a status that is not negative. Otherwise throws std::runtime_error: "cannot <action>: <cause>".
int check(int status, std::string_view action);

template <class T>
T* allocated(T* object) {
    if (object == nullptr) throw std::bad_alloc();
    return object;
}

template <class T>
Handle<T> own(T* object) {
    return Handle<T>(allocated(object));
}

// With this prefix, no part of a name is taken for a protocol.
inline std::string file_url(const std::filesystem::path& path) { return "file:" + path.string(); }

Handle<AVIOContext> open_file(const std::filesystem::path& path, int flags);

// A decoder for the track, still to be opened.
Handle<AVCodecContext> make_decoder(const AVCodec& codec, const Track& track);

// The next packet of an encoder, or null when it needs more input or has ended.
Handle<AVPacket> receive_packet(AVCodecContext& encoder);

Handle<AVCodecParameters> parameters_of(const AVCodecContext& codec);
Handle<AVFrame> make_picture(AVPixelFormat format, int width, int height);

inline AVRational to_av(Ratio ratio) { return {ratio.numerator, ratio.denominator}; }
inline Ratio from_av(AVRational ratio) { return {ratio.num, ratio.den}; }
inline bool is_positive(AVRational ratio) { return ratio.num > 0 && ratio.den > 0; }
inline double to_seconds(int64_t time, Ratio base) { return static_cast<double>(time) * av_q2d(to_av(base)); }
inline constexpr AVRational microseconds{1, AV_TIME_BASE};

int64_t duration_of(const AVFrame& frame);
bool is_interlaced(const AVFrame& frame);
std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream);
void set_display_matrix(AVStream& stream, const DisplayMatrix& matrix);

}  // namespace warp264::media
