#pragma once
#include "picture/picture.hpp"
#include "picture/view.hpp"

namespace warp264::picture {

// Copies a picture that the device can read into our layout, and shrinks its luma. A warp for each macroblock.
struct ImportKernel {
    View from;
    int width;
    int height;
    Picture to;

    struct Scratch {
        alignas(8) uint8_t luma[16 * 16 + 8 * 8 + 4 * 4 + 2 * 2];  // each level's samples, row by row
    };

    // The memory is not ours, so nothing outside the picture is read.
    [[nodiscard]] WARP_FN warp::Row read(int plane, int first, int stride, int x, int y) const {
        const int shrink = plane == 0 ? 0 : 1;
        const int last = (width >> shrink) - 1;
        const uint8_t* line = from.planes[plane] + ptrdiff_t{std::min(y, (height >> shrink) - 1)} * from.pitches[plane];
        if (x + 7 <= last && reinterpret_cast<uintptr_t>(line) % 8 == 0) {
            const auto* rows = &warp::as<warp::Row>(line + stride * x);
            if (stride == 1) return rows[0];
            const warp::Row pairs[] = {rows[0] >> 8 * first, rows[1] >> 8 * first};
            return warp::make_row([&](int i) { return warp::pixel(pairs[i / 4], i % 4 * 2); });
        }
        return warp::make_row([&](int i) { return line[stride * std::min(x + i, last) + first]; });
    }

    WARP_FN void operator()(int index, Scratch& scratch) const {
        const int columns = to.luma[0].width / 16;
        const int mb_x = index % columns;
        const int mb_y = index / columns;
        const warp::Block luma = warp::map([&](warp::Lane lane) {
            return read(0, 0, 1, 16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane));
        });
        const warp::Block chroma = warp::map([&](warp::Lane lane) -> warp::Row {
            if (lane >= 16) return 0;
            const bool interleaved = from.layout == View::Layout::nv12;
            const int y = 8 * mb_y + lane % 8;
            return interleaved ? read(1, lane / 8, 2, 8 * mb_x, y) : read(1 + lane / 8, 0, 1, 8 * mb_x, y);
        });
        store_macroblock(to.luma[0], to.chroma, mb_x, mb_y, luma, chroma);
        warp::each([&](warp::Lane lane) {
            warp::as<warp::Row>(&scratch.luma[16 * warp::block_y(lane) + warp::block_x(lane)]) = luma[lane];
        });
        uint8_t* larger = scratch.luma;
        WARP_UNROLLED
        for (int level = 1; level < pyramid_levels; ++level) {
            const int size = 16 >> level;
            uint8_t* smaller = larger + 4 * size * size;
            warp::for_each(size * size, [&](int i) {
                const uint8_t* four = larger + i / size * 4 * size + i % size * 2;
                smaller[i] = uint8_t((four[0] + four[1] + four[2 * size] + four[2 * size + 1] + 2) >> 2);
                *to.luma[level].at(size * mb_x + i % size, size * mb_y + i / size) = smaller[i];
            });
            larger = smaller;
        }
    }
};

}  // namespace warp264::picture
