// Seeded synthetic video.
#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "picture/view.hpp"

namespace warp264::test {

enum class Content { noise, binary_noise, flat, still, pan, fast_pan, objects, cuts, fade, count };

using Image = std::vector<uint8_t>;  // packed I420

struct Footage {
    int width;
    int height;
    std::vector<Image> frames;

    [[nodiscard]] picture::View view(size_t frame) const;
};

// Cuts come at each multiple of `cut_interval` frames.
inline constexpr int cut_interval = 13;
Footage make_footage(Content content, int width, int height, int frames, uint32_t seed);

}  // namespace warp264::test
