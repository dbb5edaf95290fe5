#pragma once
#include <cstdint>
#include <optional>

#include "h264/video_format.hpp"

namespace warp264::encoder {

enum class Preset { fast, medium, slow };
enum class Tune { visual, psnr, ssim };

inline constexpr double min_crf = 1;
inline constexpr double max_crf = 51;
inline constexpr int max_b_frames = 7;

// Equal settings and pictures give equal bytes on every device.
struct Settings {
    h264::VideoFormat format;
    Preset preset = Preset::medium;
    Tune tune = Tune::visual;
    double crf = 23;
    std::optional<int64_t> bitrate;  // Bits a second, on average. Replaces `crf`.
    int64_t expected_frames = 0;     // Lets a bitrate be met more closely. 0 if unknown; it may be wrong.
    int keyframe_interval = 250;     // at most, in frames
    int b_frames = max_b_frames;     // at most, in a row

    // Bytes of device memory. It changes the speed, never the result. Unset, it follows from what is free.
    std::optional<int64_t> memory_budget;
};

// Throws std::invalid_argument, naming the setting and its valid range.
void validate(const Settings& settings);

}  // namespace warp264::encoder
