// Annex A: levels.
#pragma once
#include <cstdint>
#include <optional>

#include "h264/video_format.hpp"

namespace warp264::h264 {

// A row of Table A-1.
struct Level {
    int idc;
    int macroblocks_per_second;
    int frame_macroblocks;
    int buffer_macroblocks;
    int bitrate_units;  // of 1250 bits a second in High profile
    int buffer_units;
    int vertical_mv_range;  // in samples

    [[nodiscard]] int64_t max_bitrate() const { return int64_t{1250} * bitrate_units; }
    [[nodiscard]] int64_t max_buffer_bits() const { return int64_t{1250} * buffer_units; }
};

inline constexpr int horizontal_mv_range = 2048;

// The lowest level that holds such a stream. If only the frame rate or the bitrate is beyond all levels, the highest.
// Nothing if the pictures are too large for any.
std::optional<Level> lowest_level(const VideoFormat& format, int buffered_frames, int64_t bitrate);

}  // namespace warp264::h264
