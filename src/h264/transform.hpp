// Clause 8.5: scaling and inverse transforms, and the forward transforms that match them.
//
// A warp works on four 8x8 units at once, each one 8x8 block or four 4x4 blocks. A lane takes one row of a unit, and
// after a transposition one column.
#pragma once
#include "compute/pixels.hpp"
#include "h264/macroblock.hpp"
#include "h264/tables.hpp"

namespace warp264::h264 {

enum TransformSize : int { transform_4x4, transform_8x8 };

// Rows are 9 apart and units 72, which spreads both passes over the memory banks.
struct Transposition {
    int values[4][8][9];
};

WARP_FN void forward_4(int* v) {
    const int outer_sum = v[0] + v[3];
    const int inner_sum = v[1] + v[2];
    const int outer = v[0] - v[3];
    const int inner = v[1] - v[2];
    v[0] = outer_sum + inner_sum;
    v[1] = 2 * outer + inner;
    v[2] = outer_sum - inner_sum;
    v[3] = outer - 2 * inner;
}

WARP_FN void inverse_4(int* v) {
    const int e0 = v[0] + v[2];
    const int e1 = v[0] - v[2];
    const int e2 = (v[1] >> 1) - v[3];
    const int e3 = v[1] + (v[3] >> 1);
    v[0] = e0 + e3;
    v[1] = e1 + e2;
    v[2] = e1 - e2;
    v[3] = e0 - e3;
}

WARP_FN void forward_8(int* v) {
    const int sum[] = {v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]};
    const int d[] = {v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]};
    const int even[] = {sum[0] + sum[3], sum[1] + sum[2], sum[0] - sum[3], sum[1] - sum[2]};
    const int odd[] = {d[1] + d[2] + d[0] + (d[0] >> 1), d[0] - d[3] - d[2] - (d[2] >> 1),
                       d[0] + d[3] - d[1] - (d[1] >> 1), d[1] - d[2] + d[3] + (d[3] >> 1)};
    v[0] = even[0] + even[1];
    v[1] = odd[0] + (odd[3] >> 2);
    v[2] = even[2] + (even[3] >> 1);
    v[3] = odd[1] + (odd[2] >> 2);
    v[4] = even[0] - even[1];
    v[5] = odd[2] - (odd[1] >> 2);
    v[6] = (even[2] >> 1) - even[3];
    v[7] = (odd[0] >> 2) - odd[3];
}

WARP_FN void inverse_8(int* v) {
    int even[] = {v[0], v[2], v[4], v[6]};
    inverse_4(even);
    const int e1 = v[5] - v[3] - v[7] - (v[7] >> 1);
    const int e3 = v[1] + v[7] - v[3] - (v[3] >> 1);
    const int e5 = v[7] - v[1] + v[5] + (v[5] >> 1);
    const int e7 = v[3] + v[5] + v[1] + (v[1] >> 1);
    const int odd[] = {e7 - (e1 >> 2), (e3 >> 2) - e5, e3 + (e5 >> 2), e1 + (e7 >> 2)};
    WARP_UNROLLED
    for (int i = 0; i < 4; ++i) {
        v[i] = even[i] + odd[i];
        v[7 - i] = even[i] - odd[i];
    }
}

WARP_FN void forward_line(TransformSize size, int (&v)[8]) {
    if (size == transform_8x8) return forward_8(v);
    forward_4(v);
    forward_4(v + 4);
}

WARP_FN void inverse_line(TransformSize size, int (&v)[8]) {
    if (size == transform_8x8) return inverse_8(v);
    inverse_4(v);
    inverse_4(v + 4);
}

// A byte for each coefficient of a unit's row or column.
struct UnitTables {
    warp::Row place_in_row[2][8];     // by size and y: where its level stands among the unit's 64
    warp::Row place_in_column[2][8];  // by size and x
    warp::Row scale[2][6][8];         // by size, QP % 6 and either x or y
    uint8_t frequency_4x4[16];        // zigzag_4x4, where kernels can read it
};

constexpr int norm_adjust(int size, int remainder, int x, int y) {
    return size == transform_8x8 ? norm_adjust_8x8[remainder][y % 4][x % 4] : norm_adjust_4x4[remainder][y % 2][x % 2];
}

constexpr UnitTables make_unit_tables() {
    UnitTables tables{};
    for (int size = 0; size < 2; ++size)
        for (int place = 0; place < 64; ++place) {
            const int in_block = zigzag_4x4[place % 16];
            tables.frequency_4x4[place % 16] = uint8_t(in_block);
            const int x = size == transform_8x8 ? zigzag_8x8[place] % 8 : place / 16 % 2 * 4 + in_block % 4;
            const int y = size == transform_8x8 ? zigzag_8x8[place] / 8 : place / 32 * 4 + in_block / 4;
            tables.place_in_row[size][y] |= warp::Row(place) << 8 * x;
            tables.place_in_column[size][x] |= warp::Row(place) << 8 * y;
            for (int remainder = 0; remainder < 6; ++remainder)
                tables.scale[size][remainder][y] |= warp::Row(norm_adjust(size, remainder, x, y)) << 8 * x;
        }
    return tables;
}

WARP_TABLE UnitTables unit_tables = make_unit_tables();

// The sign with which sample j enters coefficient i of the 4-point Hadamard transform of luma DC, or the reverse.
constexpr int hadamard_4(int i, int j) { return (0xa6c0 >> (4 * i + j) & 1) != 0 ? -1 : 1; }

// The sign with which 4x4 block `block` (in coding order) and DC coefficient `place` (in scan order) enter each other.
WARP_FN int dc_sign(bool is_luma, int block, int place) {
    if (!is_luma) return warp::count_bits(block & place) == 1 ? -1 : 1;
    const int position = raster_of(block);
    const int frequency = unit_tables.frequency_4x4[place];
    return hadamard_4(frequency % 4, position % 4) * hadamard_4(frequency / 4, position / 4);
}

// Turns the DC levels of Intra 16x16 luma or of both chroma planes into each 4x4 block's scaled DC coefficient.
WARP_FN void scale_dc(const int16_t* levels, bool is_luma, int qp, int* dc) {
    const int count = is_luma ? 16 : 4;
    warp::for_each(is_luma ? 16 : 8, [&](int block) {
        int total = 0;
        for (int place = 0; place < count; ++place)
            total += dc_sign(is_luma, block & (count - 1), place) * levels[16 * ((block & -count) + place)];
        total *= warp::pixel(unit_tables.scale[transform_4x4][qp % 6][0], 0) << qp / 6;
        dc[block] = is_luma ? (total + 2) >> 2 : total >> 1;
    });
}

// Adds the residual of the units in the mask `units` to `samples`, which holds a row for each lane.
// With `dc`, that replaces the first level of each 4x4 block.
WARP_LARGE void add_residual(const int16_t* levels, const int* dc, TransformSize size, int qp, uint32_t units,
                             warp::Row* samples, Transposition& scratch) {
    warp::each([&](warp::Lane lane) {
        const int unit = lane / 8;
        const int y = lane % 8;
        if ((units >> unit & 1) == 0) return;
        const warp::Row places = unit_tables.place_in_row[size][y];
        const warp::Row scales = unit_tables.scale[size][qp % 6][y];
        const int factor = (size == transform_8x8 ? 1 : 4) << qp / 6;
        int v[8];
        WARP_UNROLLED
        for (int x = 0; x < 8; ++x)
            v[x] = (levels[64 * unit + warp::pixel(places, x)] * warp::pixel(scales, x) * factor + 2) >> 2;
        if (dc != nullptr && y % 4 == 0) {
            v[0] = dc[4 * unit + y / 2];
            v[4] = dc[4 * unit + y / 2 + 1];
        }
        inverse_line(size, v);
        WARP_UNROLLED
        for (int x = 0; x < 8; ++x) scratch.values[unit][y][x] = v[x];
    });
    warp::each([&](warp::Lane lane) {
        const int unit = lane / 8;
        const int x = lane % 8;
        if ((units >> unit & 1) == 0) return;
        int v[8];
        WARP_UNROLLED
        for (int y = 0; y < 8; ++y) v[y] = scratch.values[unit][y][x];
        inverse_line(size, v);
        uint8_t* column = &warp::as<uint8_t>(samples + 8 * unit) + x;
        WARP_UNROLLED
        for (int y = 0; y < 8; ++y) column[8 * y] = uint8_t(warp::clip_pixel(column[8 * y] + ((v[y] + 32) >> 6)));
    });
}

}  // namespace warp264::h264
