#pragma once
#include <cstdint>

#include "compute/pixels.hpp"

namespace warp264::h264 {

// A picture's size in macroblocks.
struct Grid {
    int columns;
    int rows;

    [[nodiscard]] static constexpr Grid covering(int width, int height) {
        return {(width + 15) / 16, (height + 15) / 16};
    }
    [[nodiscard]] constexpr int count() const { return columns * rows; }
};

// Eight columns of a plane, of which some may lie beyond its edges. Reading them takes no branch.
struct Strip {
    const uint8_t* first;
    int pitch;
    int last_row;
    uint32_t order = warp::in_order;

    WARP_FN Strip(const uint8_t* samples, int width, int height, int x) : pitch(width), last_row(height - 1) {
        const int inside = std::max(std::min(x, width - 8), 0);
        first = samples + inside;
        if (!warp::avoids_branches && x == inside && width >= 8) return;
        const int last = std::min(width - 1, 7);
        const uint32_t beyond = 0xfffffff0U << 4 * last;
        const uint32_t only_last = 0x11111111U * last;
        const uint32_t held = (warp::in_order & ~beyond) | (only_last & beyond);
        const int shift = 4 * std::min(std::abs(x - inside), 7);
        order = x < 0 ? held << shift : uint32_t(warp::join(held, only_last) >> shift);
    }

    [[nodiscard]] WARP_FN warp::Row row(int y) const {
        return warp::rearrange(warp::load_unaligned(first + uint32_t(std::min(std::max(y, 0), last_row) * pitch)),
                               order);
    }
};

// Samples of one component, with warp::load_slack bytes after them. The edges repeat without end.
struct Plane {
    uint8_t* samples;
    int width;  // also the pitch
    int height;

    [[nodiscard]] constexpr int size() const { return width * height; }
    [[nodiscard]] constexpr uint8_t* at(int x, int y) const {
        return warp::in_device_memory(samples) + (y * width + x);
    }

    // The plane of the same size that is stored `count` planes later.
    [[nodiscard]] constexpr Plane later(int count) const { return {samples + count * size(), width, height}; }

    // Whether so many columns and rows from (x, y) are inside.
    [[nodiscard]] constexpr bool holds(int x, int y, int columns, int rows) const {
        return x >= 0 && y >= 0 && x + columns <= width && y + rows <= height;
    }

    [[nodiscard]] WARP_FN Strip strip(int x) const { return {at(0, 0), width, height, x}; }

    // Gives `use` a function that reads eight samples from any (x, y) for which they lie in the area named. One test
    // for the edges then serves all its loads, which are under way together.
    template <class Use>
    [[nodiscard]] WARP_FN auto with_rows(int left, int top, int columns, int rows, Use use) const {
        if (holds(left, top, columns, rows)) return use([&](int x, int y) { return warp::load_unaligned(at(x, y)); });
        return use([&](int x, int y) { return strip(x).row(y); });
    }

    [[nodiscard]] WARP_FN warp::Row row(int x, int y) const {
        return with_rows(x, y, 8, 1, [&](auto row_at) { return row_at(x, y); });
    }
};

// A macroblock's samples as six 8x8 blocks: the luma quadrants, Cb and Cr. Luma is in the order of warp::Block.
struct alignas(16) Samples {
    warp::Row luma[32];
    warp::Row chroma[16];
};

WARP_FN warp::Block luma_of(const Samples& samples) {
    return warp::map([&](warp::Lane lane) { return samples.luma[lane]; });
}

// Cb and Cr take the place of the first two quadrants, and the other two are zero.
WARP_FN warp::Block chroma_of(const Samples& samples) {
    return warp::map([&](warp::Lane lane) { return lane < 16 ? samples.chroma[lane] : 0; });
}

WARP_FN void set_luma(Samples& samples, const warp::Block& block) {
    warp::each([&](warp::Lane lane) { samples.luma[lane] = block[lane]; });
}

WARP_FN void set_chroma(Samples& samples, const warp::Block& block) {
    warp::each([&](warp::Lane lane) {
        if (lane < 16) samples.chroma[lane] = block[lane];
    });
}

// Which of Samples::luma holds the sample at (x, y).
WARP_FN int luma_row_at(int x, int y) { return (y & 8) * 2 + (x & 8) + (y & 7); }

}  // namespace warp264::h264
