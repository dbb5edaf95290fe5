#pragma once
#include <array>
#include <cstdint>

namespace warp264::picture {

// Someone else's 8-bit 4:2:0 picture. Planes need no alignment, and pitches are positive.
struct View {
    enum class Layout { i420, nv12 };  // NV12 has two planes, the second with Cb and Cr interleaved.

    Layout layout = Layout::i420;
    bool on_device = false;  // in the GPU's memory; otherwise in ordinary host memory
    std::array<const uint8_t*, 3> planes{};
    std::array<int, 3> pitches{};
};

}  // namespace warp264::picture
