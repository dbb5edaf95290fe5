// Clause 8.4.2.3: explicit weights, for fades.
#pragma once
#include "compute/pixels.hpp"

namespace warp264::h264 {

struct Weight {
    static constexpr int log2_unit = 6;
    static constexpr int unit = 1 << log2_unit;

    int scale;  // from 1 to 127
    int offset;

    [[nodiscard]] WARP_FN warp::Row apply(warp::Row row) const {
        return warp::make_row(
            [&](int x) { return warp::clip_pixel(((warp::pixel(row, x) * scale + unit / 2) >> log2_unit) + offset); });
    }

    // What would give `row`, nearly.
    [[nodiscard]] WARP_FN warp::Row undo(warp::Row row) const {
        const int inverse_q8 = 256 * unit / scale;
        return warp::make_row(
            [&](int x) { return warp::clip_pixel(((warp::pixel(row, x) - offset) * inverse_q8 + 128) >> 8); });
    }
};

// For a P-frame with one reference.
struct Weights {
    bool used;
    Weight of[3];  // Y, Cb, Cr
};

}  // namespace warp264::h264
