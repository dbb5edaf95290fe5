#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "h264/video_format.hpp"
#include "media/handles.hpp"

namespace warp264::media {

using h264::Ratio;

enum class Container { mp4, mkv };

// How a player turns or mirrors the picture, in the layout of ISO/IEC 14496-12.
using DisplayMatrix = std::array<int32_t, 9>;

using Tags = std::map<std::string, std::string>;

// One stream of a file. It is a snapshot, which any thread may read while the file's packets flow.
struct Track {
    std::shared_ptr<const AVCodecParameters> parameters;
    Ratio time_base;  // seconds a tick, for the track's packets
    Tags tags;
    int disposition = 0;  // FFmpeg's flags: default, commentary and so on

    // For video only. A ratio is 0 where the container does not give it.
    Ratio frame_rate;
    bool constant_frame_rate = false;
    bool has_timestamps = true;
    Ratio pixel_aspect;
    std::optional<DisplayMatrix> display_matrix;
};

// Tracks have the same numbers in the input and the output: the video first, then the audio.
inline constexpr size_t video_track = 0;

struct Packet {
    size_t track = video_track;
    Handle<AVPacket> data;
};

using PacketSource = std::function<std::optional<Packet>()>;  // gives nothing at the end
using PacketSink = std::function<void(Packet)>;

}  // namespace warp264::media
