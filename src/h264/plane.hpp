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

WARP_CALL warp::Row row_across_edge(const uint8_t* samples, int width, int height, int x, int y) {
    const uint8_t* line = samples + std::min(std::max(y, 0), height - 1) * width;
    if (x >= 0 && x + 8 <= width) return warp::load_unaligned(line + x);
    return warp::make_row([&](int i) { return line[std::min(std::max(x + i, 0), width - 1)]; });
}

// Samples of one component, with warp::load_slack bytes after them. The edges repeat without end.
struct Plane {
    uint8_t* samples;
    int width;  // also the pitch
    int height;

    [[nodiscard]] constexpr int size() const { return width * height; }
    [[nodiscard]] constexpr uint8_t* at(int x, int y) const { return samples + (y * width + x); }

    // The plane of the same size that is stored `count` planes later.
    [[nodiscard]] constexpr Plane later(int count) const { return {samples + count * size(), width, height}; }

    // Whether so many columns and rows from (x, y) are inside.
    [[nodiscard]] constexpr bool holds(int x, int y, int columns, int rows) const {
        return x >= 0 && y >= 0 && x + columns <= width && y + rows <= height;
    }

    [[nodiscard]] WARP_FN warp::Row row(int x, int y) const {
        return holds(x, y, 8, 1) ? warp::load_unaligned(at(x, y)) : row_across_edge(samples, width, height, x, y);
    }

    // Rows y and y + 1.
    [[nodiscard]] WARP_FN warp::RowPair two_rows(int x, int y) const {
        if (holds(x, y, 8, 2)) return {warp::load_unaligned(at(x, y)), warp::load_unaligned(at(x, y + 1))};
        return {row_across_edge(samples, width, height, x, y), row_across_edge(samples, width, height, x, y + 1)};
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
