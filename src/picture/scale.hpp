// Lanczos scaling with three lobes, which widen as the picture shrinks: first down the columns, then along the rows.
#pragma once
#include "picture/workshop.hpp"

namespace warp264::picture {

// For each place along one side of a plane, the run of source samples that make it. No run leaves the plane.
struct ScaleTaps {
    const int* first;
    const int16_t* weights_q14;  // by tap, then by place
    int places;
    int count;
};

// The picture between the two passes. Eight rows are stored together, column by column, so one load brings them all.
struct HalfScaled {
    struct alignas(16) Column {
        int16_t samples_q6[BlockRun::height];
    };

    Canvas shape;
    Column* columns;

    [[nodiscard]] constexpr Canvas padded() const { return {nullptr, shape.width, (shape.height + 15) & ~15}; }
    [[nodiscard]] constexpr size_t count() const { return padded().offset(2, padded().height / 2) / BlockRun::height; }

    // Those that hold row y.
    [[nodiscard]] WARP_FN Column* band(int plane, int y) const {
        return columns + (padded().offset(plane, y & -BlockRun::height) >> 3);
    }
};

struct ScaleColumnsKernel {
    Canvas from;
    HalfScaled to;
    ScaleTaps luma_and_chroma[2];

    WARP_FN void operator()(int index) const {
        const BlockRun tile(to.shape, index);
        const ScaleTaps& taps = luma_and_chroma[std::min(tile.plane, 1)];
        tile.each(to.shape, [&](int x, int y) {
            const uint8_t* column = from.row(tile.plane, taps.first[y]) + x;
            int sums[8] = {};
            for (int tap = 0; tap < taps.count; ++tap) {
                const warp::Row row = warp::as<warp::Row>(column + tap * from.pitch(tile.plane));
                const int weight = taps.weights_q14[tap * taps.places + y];
                WARP_UNROLLED
                for (int i = 0; i < 8; ++i) sums[i] += weight * warp::pixel(row, i);
            }
            HalfScaled::Column* out = to.band(tile.plane, y) + x;
            WARP_UNROLLED
            for (int i = 0; i < 8; ++i) out[i].samples_q6[y & 7] = int16_t((sums[i] + 128) >> 8);
        });
    }
};

// A lane takes a column of the tile, so that each weight serves eight samples.
struct ScaleRowsKernel {
    HalfScaled from;
    Canvas to;
    ScaleTaps luma_and_chroma[2];

    // Finding a tile takes as long as filling it. So where there are plenty, a warp takes several below each other.
    [[nodiscard]] constexpr int tiles_a_warp() const { return to.height > 1080 ? 4 : 1; }
    [[nodiscard]] constexpr Canvas squeezed() const {
        return {nullptr, to.width, 2 * ((to.height / 2 - 1) / tiles_a_warp() + 1)};
    }

    WARP_FN void operator()(int index) const {
        const BlockRun tile(squeezed(), index);
        const ScaleTaps& taps = luma_and_chroma[std::min(tile.plane, 1)];
        const int pitch = from.shape.pitch(tile.plane);
        const CanvasPlane plane = to.plane(tile.plane);
        const int end = std::min((tile.top + BlockRun::height) * tiles_a_warp(), plane.height);
        warp::for_each(std::min(plane.width - tile.left, int{BlockRun::width}), [&](int lane) {
            const int x = tile.left + lane;
            const HalfScaled::Column* run = from.band(tile.plane, tile.top * tiles_a_warp()) + taps.first[x];
            uint8_t* out = plane.line(tile.top * tiles_a_warp()) + x;
            WARP_ROLLED
            for (int top = tile.top * tiles_a_warp(); top < end; top += BlockRun::height, run += pitch) {
                int sums[BlockRun::height] = {};
                for (int tap = 0; tap < taps.count; ++tap) {
                    const int weight = taps.weights_q14[tap * taps.places + x];
                    const HalfScaled::Column column = run[tap];
                    WARP_UNROLLED
                    for (int i = 0; i < BlockRun::height; ++i) sums[i] += weight * column.samples_q6[i];
                }
                WARP_UNROLLED
                for (int i = 0; i < BlockRun::height; ++i, out += plane.pitch)
                    if (top + i < end) *out = uint8_t(warp::clip_pixel((sums[i] + (1 << 19)) >> 20));
            }
        });
    }
};

// The picture keeps its shape on screen, and gets square pixels.
Filter make_scaler(Workshop& shop, h264::VideoFormat& format, const Scale& scale);

}  // namespace warp264::picture
