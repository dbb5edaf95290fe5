#include "media/size_forecast.hpp"

#include <array>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

// What a container typically adds, in bytes.
struct Overhead {
    double per_track;
    double per_frame;
    double per_other_packet;
    double growth;  // of all that it holds
};

// In the order of Container. A transport stream pads each frame to whole packets and repeats its tables.
constexpr std::array<Overhead, 4> overheads{
    {{800, 14, 8, 1}, {400, 7, 7, 1}, {300, 230, 22, 188.0 / 184}, {0, 0, 0, 1}}};

}  // namespace

void SizeForecast::add(const Track& track) {
    ++tracks_;
    payload_bytes_ += track.parameters->extradata_size;  // all of an attachment
}

void SizeForecast::add(const Packet& packet) {
    ++packets_;
    payload_bytes_ += packet.data->size;
}

void SizeForecast::add_video_frames(int64_t frames) { frames_ += frames; }

double SizeForecast::room_for_video(double file_bytes) const {
    const Overhead& overhead = overheads[static_cast<size_t>(container_)];
    const double framing = overhead.per_track * double(tracks_) + overhead.per_frame * double(frames_) +
                           overhead.per_other_packet * double(packets_);
    return (file_bytes - framing) / overhead.growth - double(payload_bytes_);
}

}  // namespace warp264::media
