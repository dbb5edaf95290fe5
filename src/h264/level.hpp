// Annex A: levels.
#pragma once
#include <cstdint>
#include <span>

#include "h264/video_format.hpp"

namespace warp264::h264 {

// A row of Table A-1.
struct Level {
    int idc;
    int macroblocks_per_second;
    int frame_macroblocks;
    int buffer_macroblocks;
    int bitrate_units;  // a second
    int buffer_units;
    int vertical_mv_range;  // in samples
    int least_compression;

    [[nodiscard]] static int64_t unit_bits(Profile profile) { return profile == Profile::high ? 1250 : 1000; }
    [[nodiscard]] int64_t max_bitrate(Profile profile) const { return unit_bits(profile) * bitrate_units; }
    [[nodiscard]] int64_t max_buffer_bits(Profile profile) const { return unit_bits(profile) * buffer_units; }
    [[nodiscard]] int max_frame_rate() const { return idc >= 60 ? 300 : 172; }

    [[nodiscard]] bool holds_pictures(const VideoFormat& format, int buffered_frames) const;
    [[nodiscard]] bool holds_frame_rate(const VideoFormat& format) const;

    // For a frame that is decoded so long after the one before it; the first frame, 0.
    [[nodiscard]] double max_frame_bits(const VideoFormat& format, double seconds) const;
};

inline constexpr int horizontal_mv_range = 2048;

// From the lowest, without 1b.
std::span<const Level> levels();

}  // namespace warp264::h264
