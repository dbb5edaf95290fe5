// Clause 8.4.2.2.1: the half samples of a reference picture, a 16x16 tile at a time.
//
// Tiles lie half a macroblock up and to the left: tile (x, y) needs only samples
// that are final once macroblock (x, y) is deblocked. There is one more row and column of tiles than of macroblocks.
#pragma once
#include "h264/inter_prediction.hpp"

namespace warp264::h264 {

inline constexpr int tile_left = luma_side_margin - 8;  // of the first, in the planes

// The whole samples of a tile, with 2 rows above, 3 below and 4 columns on each side.
struct InterpolationScratch {
    static constexpr int rows = 21;
    static constexpr int words = 6;
    alignas(8) uint32_t window[rows][words];
    // The vertical filter's sums for the window's even and odd columns, two to a word, each plus `bias`.
    alignas(16) uint32_t sums[16][words][2];
    static constexpr int bias = 2560;
};

template <class T>
WARP_FN T six_taps(T a, T b, T c, T d, T e, T f) {
    return a + f - 5 * (b + e) + 20 * (c + d);
}

WARP_FN void load_window(const LumaPlanes& luma, int tile_x, int tile_y, InterpolationScratch& scratch) {
    constexpr int words = InterpolationScratch::words;
    constexpr int rows_at_once = warp::width / words;
    constexpr int turns = (InterpolationScratch::rows + rows_at_once - 1) / rows_at_once;
    warp::for_each(rows_at_once * words, [&](int lane) {
        const int x = tile_left + 16 * tile_x - 4 + lane % words * 4;
        const int inside_x = std::min(std::max(x, +luma_side_margin), luma.width - luma_side_margin - 4);
        const auto row_of = [&](int turn) {
            return std::min(turn * rows_at_once + lane / words, InterpolationScratch::rows - 1);
        };
        uint32_t loaded[turns];
        WARP_UNROLLED
        for (int turn = 0; turn < turns; ++turn) {
            const int y =
                std::min(std::max(16 * tile_y - 2 + row_of(turn), +luma_top_margin), luma.height - luma_top_margin - 1);
            loaded[turn] = warp::as<uint32_t>(luma.at(0, inside_x, y));
        }
        WARP_UNROLLED
        for (int turn = 0; turn < turns; ++turn)
            if (turn + 1 < turns || lane < words)
                scratch.window[row_of(turn)][lane % words] =
                    x == inside_x ? loaded[turn]
                                  : uint32_t(warp::repeat(warp::pixel(loaded[turn], x < inside_x ? 0 : 3)));
    });
}

WARP_FN void filter_columns(InterpolationScratch& scratch) {
    constexpr int words = InterpolationScratch::words;
    warp::for_each(16 * words, [&](int index) {
        const int y = index / words;
        const int x = index % words;
        for (int odd = 0; odd < 2; ++odd) {
            const auto pair = [&](int row) { return scratch.window[y + row][x] >> 8 * odd & warp::even_bytes; };
            scratch.sums[y][x][odd] =
                six_taps(pair(0), pair(1), pair(2), pair(3), pair(4), pair(5)) + InterpolationScratch::bias * 0x10001;
        }
    });
}

WARP_LARGE void interpolate_tile(const LumaPlanes& luma, int tile_x, int tile_y, InterpolationScratch& scratch) {
    load_window(luma, tile_x, tile_y, scratch);
    filter_columns(scratch);
    warp::each([&](warp::Lane lane) {
        constexpr int bias = InterpolationScratch::bias;
        const int row = lane / 2;
        const int word = lane % 2 * 2;
        int whole[16];
        int sums[16];
        WARP_UNROLLED
        for (int i = 0; i < 16; ++i) {
            whole[i] = warp::pixel(scratch.window[row + 2][word + i / 4], i % 4);
            sums[i] = int(scratch.sums[row][word + i / 4][i % 2] >> (i & 2) * 8 & 0xffff);
        }
        const auto across = [](const int* v) { return six_taps(v[2], v[3], v[4], v[5], v[6], v[7]); };
        const int x = tile_left + 16 * tile_x + 4 * word;
        const int y = 16 * tile_y + row;
        const int beyond = x == tile_left ? -1 : x + 8 == luma.width - tile_left ? 1 : 0;
        const auto store = [&](int plane, auto value) {
            const warp::Row samples = warp::make_row([&](int i) { return warp::clip_pixel(value(i)); });
            warp::Row* place = &warp::as<warp::Row>(luma.at(plane, x, y));
            *place = samples;
            if (beyond != 0)
                place[beyond * luma.stripe_words()] = warp::repeat(warp::pixel(samples, beyond < 0 ? 0 : 7));
        };
        store(1, [&](int i) { return (across(whole + i) + 16) >> 5; });
        store(2, [&](int i) { return (sums[i + 4] + 16 - bias) >> 5; });
        store(3, [&](int i) { return (across(sums + i) + 512 - 32 * bias) >> 10; });
        if (beyond != 0 || y < luma_top_margin || y >= luma.height - luma_top_margin)
            store(0, [&](int i) { return whole[i + 4]; });
    });
}

// Repeats the chroma samples at one side of the picture, in the rows that a macroblock there completes.
WARP_LARGE void extend_chroma(const ReferencePicture& picture, int mb_y, bool is_right) {
    const int width = picture.chroma.width - 2 * chroma_side_margin;
    warp::each([&](warp::Lane lane) {
        const int y = 8 * mb_y - 2 + lane % 16;
        if (y < 0 || y >= picture.chroma.height || (lane % 16 >= 8 && 8 * mb_y + 8 < picture.chroma.height)) return;
        warp::as<warp::Row>(picture.chroma_at(lane / 16, is_right ? width : -chroma_side_margin, y)) =
            warp::repeat(*picture.chroma_at(lane / 16, is_right ? width - 1 : 0, y));
    });
}

// What a macroblock completes: its own tile, and at the picture's edges those beyond it and the margins.
WARP_FN void interpolate_after(const ReferencePicture& picture, Grid grid, int mb_x, int mb_y,
                               InterpolationScratch& scratch) {
    const bool is_last = mb_x + 1 == grid.columns;
    WARP_ROLLED
    for (int y = mb_y; y <= (mb_y + 1 == grid.rows ? mb_y + 1 : mb_y); ++y) {
        WARP_ROLLED
        for (int x = mb_x; x <= mb_x + int(is_last); ++x) interpolate_tile(picture.luma, x, y, scratch);
    }
    if (mb_x == 0) extend_chroma(picture, mb_y, false);
    if (is_last) extend_chroma(picture, mb_y, true);
}

// With macroblock (x + columns, y + rows) of a reference finished, macroblock (x, y) may point this far right and down.
constexpr int farthest_right(int columns) { return 4 * (16 * columns - 16); }
constexpr int farthest_down(int rows) { return 4 * (16 * rows - 9); }

}  // namespace warp264::h264
