// Clause 8.3: intra prediction.
#pragma once
#include "h264/macroblock.hpp"
#include "h264/plane.hpp"

namespace warp264::h264 {

// One side of a macroblock before deblocking: 16 luma samples, then 8 of Cb and 8 of Cr.
struct alignas(16) Side {
    uint8_t samples[32];
};

struct IntraBorder {
    Side above[3];  // the bottom sides of the macroblocks at top left, top and top right
    Side left;
};

// Where the samples of a Side start and how many there are, for luma (0), Cb (1) or Cr (2).
constexpr int side_start(int component) { return component == 0 ? 0 : 8 + 8 * component; }

enum WholeMode : int { whole_vertical, whole_horizontal, whole_dc, whole_plane };  // as Intra 16x16 numbers them

constexpr int chroma_mode_number(int whole_mode) { return whole_mode % 2 == 0 ? 2 - whole_mode : whole_mode; }

constexpr bool whole_mode_allowed(int mode, bool has_left, bool has_top) {
    return mode == whole_dc || ((has_left || mode == whole_vertical) && (has_top || mode == whole_horizontal));
}

WARP_FN int sum_of(warp::Row row) { return warp::sad(row, 0); }

// The mean of whichever of two sums of `count` samples are used.
WARP_FN int dc_value(int left_sum, bool use_left, int top_sum, bool use_top, int log2_count) {
    if (!use_left && !use_top) return 128;
    const int total = (use_left ? left_sum : top_sum) + (use_top ? top_sum : left_sum);
    return (total + (1 << log2_count)) >> (log2_count + 1);
}

// The plane mode's slope along one side of `size` samples.
WARP_FN int plane_slope(const uint8_t* side, int corner, int size) {
    const int half = size / 2;
    int total = half * (side[size - 1] - corner);
    WARP_ROLLED
    for (int i = 1; i < half; ++i) total += i * (side[half - 1 + i] - side[half - 1 - i]);
    return ((size == 16 ? 5 : 34) * total + 32) >> 6;
}

WARP_FN warp::Row chroma_dc_row(const uint8_t* left, bool has_left, const uint8_t* top, bool has_top, int y) {
    const bool lower = y >= 4;
    const int left_sum = sum_of(warp::as<uint32_t>(left + (y & 4)));
    const int first = dc_value(left_sum, has_left, sum_of(warp::as<uint32_t>(top)), has_top && !(lower && has_left), 2);
    const int second =
        dc_value(left_sum, has_left && (lower || !has_top), sum_of(warp::as<uint32_t>(top + 4)), has_top, 2);
    return warp::join(uint32_t(warp::repeat(first)), uint32_t(warp::repeat(second)));
}

// Predicts all luma as a warp::Block, or both chroma planes as `chroma_of` arranges them.
WARP_LARGE warp::Block predict_whole(const IntraBorder& border, bool has_left, bool has_top, bool is_luma, int mode) {
    return warp::map([&](warp::Lane lane) -> warp::Row {
        if (!is_luma && lane >= 16) return 0;
        const int size = is_luma ? 16 : 8;
        const int start = side_start(is_luma ? 0 : 1 + lane / 8);
        const int x = is_luma ? warp::block_x(lane) : 0;
        const int y = is_luma ? warp::block_y(lane) : lane % 8;
        const uint8_t* top = border.above[1].samples + start;
        const uint8_t* left = border.left.samples + start;
        if (mode == whole_vertical) return warp::as<warp::Row>(top + x);
        if (mode == whole_horizontal) return warp::repeat(left[y]);
        if (mode == whole_dc) {
            if (!is_luma) return chroma_dc_row(left, has_left, top, has_top, y);
            const auto sum_16 = [](const uint8_t* side) {
                return sum_of(warp::as<warp::Row>(side)) + sum_of(warp::as<warp::Row>(side + 8));
            };
            return warp::repeat(dc_value(sum_16(left), has_left, sum_16(top), has_top, 4));
        }
        const int corner = border.above[0].samples[start + size - 1];
        const int across = plane_slope(top, corner, size);
        const int down = plane_slope(left, corner, size);
        const int centre = size / 2 - 1;
        const int first = 16 * (top[size - 1] + left[size - 1]) + across * (x - centre) + down * (y - centre) + 16;
        return warp::make_row([&](int i) { return warp::clip_pixel((first + across * i) >> 5); });
    });
}

// Luma as it is reconstructed block by block, with the row above and the column to the left.
struct IntraCanvas {
    alignas(8) uint8_t samples[17][32];

    constexpr uint8_t* at(int x, int y) { return &samples[y + 1][x + 8]; }
    [[nodiscard]] constexpr const uint8_t* at(int x, int y) const { return &samples[y + 1][x + 8]; }
};

WARP_FN void start_canvas(const IntraBorder& border, IntraCanvas& canvas) {
    warp::each([&](warp::Lane lane) {
        const int x = lane - 8;
        *canvas.at(x, -1) = border.above[(x + 16) / 16].samples[x & 15];
        if (lane < 16) *canvas.at(-1, lane) = border.left.samples[lane];
    });
}

// A 4x4 or 8x8 block of a macroblock, and which of its neighbours exist.
struct IntraBlock {
    int x, y, size;
    bool has_left, has_top, has_top_right;
};

// `block` is the place in coding order of the first 4x4 block that it covers.
WARP_FN IntraBlock intra_block(const Neighbourhood& around, int block, int size) {
    const int x = raster_of(block) % 4 * 4;
    const int y = raster_of(block) / 4 * 4;
    const bool has_top = y > 0 || around.top().is_available();
    const bool has_top_right = y == 0 ? (x + size < 16 ? has_top : around.top_right().is_available())
                                      : x + size < 16 && raster_of(y - 4 + (x + size) / 4) < block;
    return {x, y, size, x > 0 || around.left().is_available(), has_top, has_top_right};
}

inline constexpr int block_modes = 9;

// A bit for each mode that the block's neighbours allow.
constexpr uint32_t allowed_block_modes(const IntraBlock& block) {
    return block.has_left && block.has_top ? 0x1ff : block.has_left ? 0x106 : block.has_top ? 0x08d : 0x004;
}

WARP_FN int predicted_block_mode(const Macroblock& mb, const Macroblock& left, const Macroblock& top, int raster) {
    const int a = raster % 4 != 0 ? mb.intra_modes[raster - 1] : left.intra_modes[raster + 3];
    const int b = raster >= 4 ? mb.intra_modes[raster - 4] : top.intra_modes[raster + 12];
    return std::min(a, b) < 0 ? intra_dc_mode : std::min(a, b);
}

// Every sample of every mode is one of these values. The edge runs from the bottom left, round the corner (at index
// `size`), to the top right; it is followed by the means of two of its samples and by the weighted means of three.
struct IntraPalette {
    static constexpr int dc = 31;
    static constexpr int pairs = 32;
    static constexpr int triples = 64;
    uint8_t values[96];
};

constexpr int palette_index(int size, int mode, int x, int y) {
    constexpr int pairs = IntraPalette::pairs;
    constexpr int triples = IntraPalette::triples;
    switch (mode) {
        case 0:
            return size + 1 + x;
        case 1:
            return size - 1 - y;
        case 2:
            return IntraPalette::dc;
        case 3:
            return triples + size + 2 + x + y;
        case 4:
            return triples + size + x - y;
        case 5:
            return 2 * x < y ? triples + size + 1 + 2 * x - y : (y % 2 == 0 ? pairs : triples) + size + x - y / 2;
        case 6:
            return 2 * y < x ? triples + size - 1 + x - 2 * y : (x % 2 == 0 ? pairs - 1 : triples) + size - y + x / 2;
        case 7:
            return (y % 2 == 0 ? pairs + 1 : triples + 2) + size + x + y / 2;
        default:
            return x + 2 * y > 2 * size - 3 ? 0 : (x % 2 == 0 ? pairs : triples) + size - 2 - y - x / 2;
    }
}

// A byte for each sample of a row, by size (4x4, 8x8), mode and y.
struct PaletteRows {
    warp::Row at[2][block_modes][8];
};

constexpr PaletteRows make_palette_rows() {
    PaletteRows rows{};
    for (int size = 4; size <= 8; size += 4)
        for (int mode = 0; mode < block_modes; ++mode)
            for (int y = 0; y < size; ++y)
                for (int x = 0; x < size; ++x)
                    rows.at[size / 8][mode][y] |= warp::Row(palette_index(size, mode, x, y)) << 8 * x;
    return rows;
}

WARP_TABLE PaletteRows palette_rows = make_palette_rows();

WARP_FN void mix_palette(const IntraCanvas& canvas, const IntraBlock& block, IntraPalette& palette) {
    const int size = block.size;
    const int last = block.has_top ? (block.has_top_right ? 3 : 2) * size : size - 1;
    const int first = block.has_left ? 0 : size + 1;
    auto edge = warp::map([&](warp::Lane lane) -> int {
        if (first > last) return 128;
        const int i = std::min(std::max(int(lane), first), last) - size;
        return *canvas.at(block.x - 1 + std::max(i, 0), block.y - 1 - std::min(i, 0));
    });
    const auto next = [&] {
        return warp::shuffle(edge, [&](warp::Lane lane) { return std::min(lane + 1, 3 * size); });
    };
    const auto smoothed = [&] {
        const auto before = warp::shuffle(edge, [](warp::Lane lane) { return std::max(lane - 1, 0); });
        const auto after = next();
        return warp::map([&](warp::Lane lane) { return (before[lane] + 2 * edge[lane] + after[lane] + 2) >> 2; });
    };
    if (size == 8) edge = smoothed();
    const auto sum_from = [&](int start) {
        return warp::sum(
            warp::map([&](warp::Lane lane) { return lane >= start && lane < start + size ? edge[lane] : 0; }));
    };
    const int dc = dc_value(sum_from(0), block.has_left, sum_from(size + 1), block.has_top, size == 8 ? 3 : 2);
    const auto after = next();
    const auto triples = smoothed();
    warp::each([&](warp::Lane lane) {
        palette.values[lane] = uint8_t(lane == IntraPalette::dc ? dc : edge[lane]);
        palette.values[IntraPalette::pairs + lane] = uint8_t((edge[lane] + after[lane] + 1) >> 1);
        palette.values[IntraPalette::triples + lane] = uint8_t(triples[lane]);
    });
}

// Row y of a prediction. A 4x4 block fills the low half.
WARP_FN warp::Row predict_block_row(const IntraPalette& palette, int size, int mode, int y) {
    const warp::Row indices = palette_rows.at[size / 8][mode][y];
    const auto word = [&](int x) {
        return warp::make_word([&](int i) { return palette.values[warp::pixel(indices, x + i)]; });
    };
    return warp::join(word(0), size == 8 ? word(4) : 0);
}

}  // namespace warp264::h264
