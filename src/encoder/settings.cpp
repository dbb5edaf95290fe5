#include "encoder/settings.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "h264/level.hpp"

namespace warp264::encoder {
namespace {

template <class T>
void require_range(const char* name, T value, T least, T most) {
    if (!(value >= least && value <= most))
        throw std::invalid_argument(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
}

void validate(const h264::VideoFormat& format) {
    constexpr int longest_side = 16880;  // level 6.2
    require_range("the width", format.width, 2, longest_side);
    require_range("the height", format.height, 2, longest_side);
    if (format.width % 2 != 0 || format.height % 2 != 0)
        throw std::invalid_argument(fmt::format("the size must be even, not {}x{}", format.width, format.height));
    require_range("the frame rate's numerator", format.frame_rate.numerator, 1, INT32_MAX);
    require_range("the frame rate's denominator", format.frame_rate.denominator, 1, INT32_MAX);
    if (format.pixel_aspect.numerator != 0) {
        require_range("the pixel aspect's numerator", format.pixel_aspect.numerator, 1, INT32_MAX);
        require_range("the pixel aspect's denominator", format.pixel_aspect.denominator, 1, INT32_MAX);
    }
    require_range("the colour primaries", format.colour.primaries, 0, 255);
    require_range("the transfer characteristics", format.colour.transfer, 0, 255);
    require_range("the colour matrix", format.colour.matrix, 0, 255);
    require_range("the chroma location", format.colour.chroma_location, 0, 5);
    if (!h264::lowest_level(format, 1, 0))
        throw std::invalid_argument(fmt::format("{}x{} is too large for H.264, whose highest level holds 8192x4320",
                                                format.width, format.height));
}

}  // namespace

void validate(const Settings& settings) {
    validate(settings.format);
    require_range("the CRF", settings.crf, min_crf, max_crf);
    if (settings.bitrate) require_range<int64_t>("the bitrate", *settings.bitrate, 1'000, 1'000'000'000);
    require_range("the keyframe interval", settings.keyframe_interval, 1, INT32_MAX);
    require_range("the number of B-frames", settings.b_frames, 0, max_b_frames);
}

}  // namespace warp264::encoder
