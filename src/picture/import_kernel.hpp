#pragma once
#include "compute/launch.hpp"
#include "picture/picture.hpp"
#include "picture/view.hpp"

namespace warp264::picture {

// Copies a picture that the device can read into our layout, and shrinks its luma. A lane for each 8x8 block.
struct ImportKernel {
    View from;
    int width;
    int height;
    Picture to;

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

    // Halves the first so many rows both ways, in place, and stores them.
    template <int level, class Word>
    WARP_FN void store_halved(warp::Row (&rows)[8], int x, int y) const {
        constexpr warp::Row even = 0x00ff00ff00ff00ff >> (64 - 16 * sizeof(Word));
        const auto across = [](warp::Row row) { return (row & even) + (row >> 8 & even); };
        WARP_UNROLLED
        for (int line = 0; line < 8 >> level; ++line) {
            const warp::Row sums = across(rows[2 * line]) + across(rows[2 * line + 1]);
            rows[line] = Word(warp::rearrange((sums + 0x0002000200020002) >> 2, 0x6420));
            warp::as<Word>(to.luma[level].at(x >> level, (y >> level) + line)) = Word(rows[line]);
        }
    }

    [[nodiscard]] constexpr int blocks() const { return to.luma[0].size() / 64; }
    [[nodiscard]] constexpr int warps() const { return compute::warps_for(blocks()); }

    WARP_FN void operator()(int index) const {
        const int columns = to.luma[0].width / 8;
        warp::each([&](warp::Lane lane) {
            const int block = index * warp::width + lane;
            if (block >= blocks()) return;
            const int x = block % columns * 8;
            const int y = block / columns * 8;
            warp::Row luma[8];
            WARP_UNROLLED
            for (int line = 0; line < 8; ++line) luma[line] = read(0, 0, 1, x, y + line);
            WARP_UNROLLED
            for (int line = 0; line < 8; ++line) warp::as<warp::Row>(to.luma[0].at(x, y + line)) = luma[line];
            store_halved<1, uint32_t>(luma, x, y);
            store_halved<2, uint16_t>(luma, x, y);
            store_halved<3, uint8_t>(luma, x, y);

            // The two blocks of a macroblock's row take a plane each.
            const int plane = x / 8 % 2;
            const bool interleaved = from.layout == View::Layout::nv12;
            WARP_ROLLED
            for (int line = y / 2; line < y / 2 + 4; ++line)
                warp::as<warp::Row>(to.chroma.later(plane).at(x / 16 * 8, line)) =
                    interleaved ? read(1, plane, 2, x / 16 * 8, line) : read(1 + plane, 0, 1, x / 16 * 8, line);
        });
    }
};

}  // namespace warp264::picture
