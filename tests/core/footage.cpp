#include "footage.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace warp264::test {
namespace {

uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x7feb352dU;
    value = (value ^ value >> 15) * 0x846ca68bU;
    return value ^ value >> 16;
}

// From -0.5 to 0.5, smooth between whole coordinates.
double smooth_noise(double x, double y, uint32_t seed) {
    const double left = std::floor(x);
    const double top = std::floor(y);
    const auto at = [&](int right, int down) {
        return scramble(uint32_t(int(left) + right) * 7919 + uint32_t(int(top) + down) * 104729 + seed) / 4294967296.0 -
               0.5;
    };
    return std::lerp(std::lerp(at(0, 0), at(1, 0), x - left), std::lerp(at(0, 1), at(1, 1), x - left), y - top);
}

// Hills, sharp ridges and patches of fine detail.
double landscape(double x, double y, uint32_t seed) {
    const double hills = smooth_noise(x / 29, y / 23, seed);
    const double ridges = smooth_noise((x + y) / 17, (x - y) / 31, seed + 1) > 0.1 ? 40 : 0;
    return 115 + 150 * hills + ridges + (hills > 0 ? 70 : 6) * smooth_noise(x / 2.3, y / 2.3, seed + 2);
}

struct Scene {
    Content content;
    uint32_t seed;
    double speed_x, speed_y;

    [[nodiscard]] double sample(double x, double y, int frame, int plane) const {
        const uint32_t look = seed + 10 * plane + (content == Content::cuts ? 100 * (frame / cut_interval) : 0);
        const uint32_t random = scramble(scramble(look + frame * 977) + uint32_t(x) + 65536 * uint32_t(y));
        if (content == Content::noise) return random % 256;
        if (content == Content::binary_noise) return random % 2 * 255;
        if (content == Content::flat) return scramble(look + frame / 5) % 256;
        if (content == Content::objects && smooth_noise((x - 2.6 * frame) / 19, (y + 1.3 * frame) / 19, seed + 7) > 0.1)
            return landscape(x - 2.6 * frame, y + 1.3 * frame, look + 3) + random % 5;
        const double value = landscape(x + speed_x * frame, y + speed_y * frame, look);
        const double black = plane == 0 ? 16 : 128;
        return content == Content::fade ? std::lerp(black, value, std::abs(frame % 40 - 20) / 20.0) : value;
    }
};

}  // namespace

picture::View Footage::view(size_t frame) const {
    const uint8_t* luma = frames[frame].data();
    const size_t size = size_t(width) * height;
    return {.planes = {luma, luma + size, luma + size * 5 / 4}, .pitches = {width, width / 2, width / 2}};
}

Footage make_footage(Content content, int width, int height, int frames, uint32_t seed) {
    std::mt19937 random(seed);
    const double top_speed = content == Content::still ? 0 : content == Content::fast_pan ? 24 : 2;
    const auto speed = [&] { return top_speed * (int(random() % 2001) - 1000) / 1000; };
    const Scene scene{content, scramble(seed), speed(), speed()};
    Footage footage{width, height, std::vector<Image>(frames)};
    for (int frame = 0; frame < frames; ++frame)
        for (int plane = 0; plane < 3; ++plane) {
            const int step = plane == 0 ? 1 : 2;
            for (int y = 0; y < height; y += step)
                for (int x = 0; x < width; x += step)
                    footage.frames[frame].push_back(uint8_t(std::clamp(scene.sample(x, y, frame, plane), 0.0, 255.0)));
        }
    return footage;
}

}  // namespace warp264::test
