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

    // Each lane's samples of the level before, with those of the row that pairs with them, make half as many.
    template <int level, class Word>
    WARP_FN warp::Block store_halved(const warp::Block& larger, int mb_x, int mb_y) const {
        constexpr warp::Row even = 0x00ff00ff00ff00ff >> (64 - 16 * sizeof(Word));
        const auto across =
            warp::map([&](warp::Lane lane) { return (larger[lane] & even) + (larger[lane] >> 8 & even); });
        const auto other = warp::shuffle(across, [](warp::Lane lane) { return lane ^ 1 << (level - 1); });
        const warp::Block smaller = warp::map([&](warp::Lane lane) -> warp::Row {
            return Word(warp::rearrange((across[lane] + other[lane] + 0x0002000200020002) >> 2, 0x6420));
        });
        warp::each([&](warp::Lane lane) {
            if (lane % (1 << level) != 0) return;
            warp::as<Word>(to.luma[level].at((16 * mb_x + warp::block_x(lane)) >> level,
                                             (16 * mb_y + warp::block_y(lane)) >> level)) = Word(smaller[lane]);
        });
        return smaller;
    }

    WARP_FN void operator()(int index) const {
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
        const auto halves = store_halved<1, uint32_t>(luma, mb_x, mb_y);
        store_halved<3, uint8_t>(store_halved<2, uint16_t>(halves, mb_x, mb_y), mb_x, mb_y);
    }
};

}  // namespace warp264::picture
