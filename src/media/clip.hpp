#pragma once
#include <filesystem>
#include <vector>

#include "media/frame.hpp"

namespace warp264::media {

// The start of a file's video, as the encoder would get it, as I420 in host memory, for benchmarks and tests.
struct Clip {
    h264::VideoFormat format;
    std::vector<Frame> frames;
};

// Decodes on the CPU. A short file gives fewer frames than asked for.
Clip read_clip(const std::filesystem::path& path, size_t max_frames);

}  // namespace warp264::media
