// Lanczos scaling with three lobes, which widen as the picture shrinks: first down the columns, then along the rows.
#pragma once
#include "picture/workshop.hpp"

namespace warp264::picture {

inline constexpr int lanczos_lobes = 3;

// For each place along one side of a plane, the run of source samples that make it. No run leaves the plane.
struct ScaleTaps {
    const int* first;
    const int16_t* weights_q14;  // by tap, then by place
    int places;
    int count;

    // Calls add(tap, weight). Every enlargement has the same count, for which all loads can be under way at once.
    template <class Add>
    WARP_FN void each_at(int place, Add add) const {
        constexpr int when_enlarging = 2 * lanczos_lobes;
        const auto take = [&](int tap) { add(tap, weights_q14[tap * places + place]); };
        if (count == when_enlarging) {
            WARP_UNROLLED
            for (int tap = 0; tap < when_enlarging; ++tap) take(tap);
        } else {
            for (int tap = 0; tap < count; ++tap) take(tap);
        }
    }
};

// The picture between the two passes.
struct HalfScaled {
    Canvas shape;
    int16_t* samples_q6;

    [[nodiscard]] WARP_FN int16_t* row(int plane, int y) const { return samples_q6 + shape.offset(plane, y); }
};

struct ScaleColumnsKernel {
    Canvas from;
    HalfScaled to;
    ScaleTaps luma_and_chroma[2];

    struct alignas(16) Eight {
        int16_t samples[8];
    };

    WARP_FN void operator()(int index) const {
        const Strip tile(to.shape, index);
        const ScaleTaps& taps = luma_and_chroma[std::min(tile.plane, 1)];
        tile.each(to.shape, [&](int x, int y) {
            const uint8_t* column = from.row(tile.plane, taps.first[y]) + x;
            int sums[8] = {};
            taps.each_at(y, [&](int tap, int weight) {
                const warp::Row row = warp::as<warp::Row>(column + tap * from.pitch(tile.plane));
                WARP_UNROLLED
                for (int i = 0; i < 8; ++i) sums[i] += weight * warp::pixel(row, i);
            });
            Eight result;
            WARP_UNROLLED
            for (int i = 0; i < 8; ++i) result.samples[i] = int16_t((sums[i] + 128) >> 8);
            warp::as<Eight>(to.row(tile.plane, y) + x) = result;
        });
    }
};

// A lane takes a column of the tile, so that each weight serves eight samples.
struct ScaleRowsKernel {
    HalfScaled from;  // with BlockRun::height rows to spare
    Canvas to;
    ScaleTaps luma_and_chroma[2];

    WARP_FN void operator()(int index) const {
        const BlockRun tile(to, index);
        const ScaleTaps& taps = luma_and_chroma[std::min(tile.plane, 1)];
        const int pitch = from.shape.pitch(tile.plane);
        const CanvasPlane plane = to.plane(tile.plane);
        warp::for_each(std::min(plane.width - tile.left, int{BlockRun::width}), [&](int lane) {
            const int x = tile.left + lane;
            const int16_t* run = from.row(tile.plane, tile.top) + taps.first[x];
            int sums[BlockRun::height] = {};
            taps.each_at(x, [&](int tap, int weight) {
                WARP_UNROLLED
                for (int i = 0; i < BlockRun::height; ++i) sums[i] += weight * run[i * pitch + tap];
            });
            WARP_UNROLLED
            for (int i = 0; i < BlockRun::height; ++i)
                if (tile.top + i < plane.height)
                    plane.line(tile.top + i)[x] = uint8_t(warp::clip_pixel((sums[i] + (1 << 19)) >> 20));
        });
    }
};

// The picture keeps its shape on screen, and gets square pixels.
Filter make_scaler(Workshop& shop, h264::VideoFormat& format, const Scale& scale);

}  // namespace warp264::picture
