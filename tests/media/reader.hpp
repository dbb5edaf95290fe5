#pragma once
#include <vector>

#include "media/input.hpp"
#include "media/planes.hpp"
#include "media/video_source.hpp"

namespace warp264::media {

struct Reader {
    Reader(const std::filesystem::path& path, compute::Device& device, bool upright = false)
        : input(path, warnings),
          source(
              input.tracks()[video_track], [this] { return input.read_video(); }, device, {upright, {}}, warnings) {}

    Warnings warnings;
    Input input;
    VideoSource source;
};

// The picture as packed I420, wherever it is. On the GPU, it is read in the order of its producer, as the encoder does.
inline std::vector<uint8_t> samples_of(const Frame& frame, const h264::VideoFormat& format) {
    const Frame copy = copy_to_host(frame, format);
    std::vector<uint8_t> packed;
    for (int plane = 0; plane < 3; ++plane)
        for (int y = 0; y < picture::side_of(plane, format.height); ++y) {
            const uint8_t* row = copy.pixels.planes[plane] + y * copy.pixels.pitches[plane];
            packed.insert(packed.end(), row, row + picture::side_of(plane, format.width));
        }
    return packed;
}

}  // namespace warp264::media
