#pragma once
#include <filesystem>
#include <stop_token>

#include "media/track.hpp"

namespace warp264::media {

// Reads a file's packets without decoding them, and gives `video` the number and the true average rate of its frames.
void count_frames(const std::filesystem::path& path, const Cut& cut, Track& video, std::stop_token stop);

}  // namespace warp264::media
