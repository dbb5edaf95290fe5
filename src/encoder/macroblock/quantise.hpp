// The forward transform, and the first half of quantisation: coefficients become grades.
//
// A grade is a coefficient in 256ths of its quantiser step, with its sign, or zero if it is too small ever to be
// worth a level. From 64 steps up, grades count whole steps. The trellis turns grades into levels, in place.
#pragma once
#include <cstdlib>

#include "h264/contexts.hpp"
#include "h264/transform.hpp"

namespace warp264::encoder {

inline constexpr int least_grade = 150;
inline constexpr int coarse_grade = 64 * 256;

// A lane of the trellis takes the block with that bit in Macroblock::coded, or from this lane on an 8x8 block.
inline constexpr int first_8x8_lane = 28;

struct ResidualScratch {
    h264::LumaLevels luma[2];  // by transform size
    h264::ChromaLevels chroma;
    uint64_t graded[warp::width];  // by the trellis's lane: the places that have a grade
    int dc[16];
    h264::Transposition transposition;
};

// 2^15 / step for 4x4 blocks and 2^16 / step for 8x8 blocks at QPs 0 to 5, by size, QP % 6, x and y.
struct QuantiserTable {
    alignas(16) uint16_t at[2][6][8][8];
};

constexpr QuantiserTable make_quantiser_table() {
    // The transforms' rows differ in length; these undo that.
    constexpr double gains[2][4] = {{1, 0.8, 1, 0.8}, {1, 512.0 / 578, 1.6, 512.0 / 578}};
    QuantiserTable table{};
    for (int size = 0; size < 2; ++size)
        for (int remainder = 0; remainder < 6; ++remainder)
            for (int place = 0; place < 64; ++place) {
                const int x = place / 8;
                const int y = place % 8;
                const double twice = (262144 << size) * gains[size][x % 4] * gains[size][y % 4] /
                                     h264::norm_adjust(size, remainder, x, y);
                table.at[size][remainder][x][y] = uint16_t((int(twice) + 1) / 2);
            }
    return table;
}

WARP_TABLE QuantiserTable quantiser_table = make_quantiser_table();

WARP_FN int grade(int coefficient, int multiplier, int shift) {
    const int steps_q8 = std::abs(coefficient) * multiplier >> shift;
    const int magnitude = std::min(steps_q8, coarse_grade + ((steps_q8 + 128) >> 8));
    return steps_q8 < least_grade ? 0 : coefficient < 0 ? -magnitude : magnitude;
}

enum class Part { luma, luma_without_dc, chroma };

// Grades the difference of two sets of rows, one for each lane. Returns whether any coefficient has a grade.
WARP_LARGE bool grade_units(const warp::Row* source, const warp::Row* prediction, Part part, h264::TransformSize size,
                            int qp, ResidualScratch& scratch) {
    const int lanes = part == Part::chroma ? 16 : 32;
    warp::for_each(lanes, [&](int lane) {
        const warp::Row a = source[lane];
        const warp::Row b = prediction[lane];
        int v[8];
        WARP_UNROLLED
        for (int x = 0; x < 8; ++x) v[x] = warp::pixel(a, x) - warp::pixel(b, x);
        h264::forward_line(size, v);
        WARP_UNROLLED
        for (int x = 0; x < 8; ++x) scratch.transposition.values[lane / 8][lane % 8][x] = v[x];
    });
    int16_t* grades = part == Part::chroma ? scratch.chroma.at : scratch.luma[size].at;
    warp::for_each(lanes, [&](int lane) {
        warp::as<warp::Row>(grades + 8 * lane) = 0;
        warp::as<warp::Row>(grades + 8 * lane + 4) = 0;
    });
    warp::Lanes<uint64_t> graded;
    warp::each([&](warp::Lane lane) {
        graded[lane] = 0;
        if (lane >= lanes) return;
        const int unit = lane / 8;
        const int x = lane % 8;
        int v[8];
        WARP_UNROLLED
        for (int y = 0; y < 8; ++y) v[y] = scratch.transposition.values[unit][y][x];
        h264::forward_line(size, v);
        if (part != Part::luma && x % 4 == 0) {
            scratch.dc[4 * unit + x / 4] = v[0];
            scratch.dc[4 * unit + x / 4 + 2] = v[4];
            v[0] = v[4] = 0;
        }
        // Multipliers repeat after four rows.
        const uint64_t multipliers = warp::as<uint64_t>(quantiser_table.at[size][qp % 6][x]);
        const auto multiplier = [&](int y) { return int(multipliers >> y % 4 * 16 & 0xffff); };
        const int shift = 7 + size + qp / 6;
        int largest = 0;
        WARP_UNROLLED
        for (int y = 0; y < 4; ++y)
            largest = std::max(largest, std::max(std::abs(v[y]), std::abs(v[y + 4])) * multiplier(y));
        if (largest >> shift < least_grade) return;
        const warp::Row places = h264::unit_tables.place_in_column[size][x];
        WARP_UNROLLED
        for (int y = 0; y < 8; ++y) {
            const int value = grade(v[y], multiplier(y), shift);
            grades[64 * unit + warp::pixel(places, y)] = int16_t(value);
            graded[lane] |= uint64_t(value != 0) << warp::pixel(places, y);
        }
    });
    if (warp::ballot([&](warp::Lane lane) { return graded[lane] != 0; }) == 0) return false;
    graded = warp::group_sum<8>(graded);
    warp::each([&](warp::Lane lane) {
        const int block = lane / 8 * 4 + lane % 8;
        if (size == h264::transform_8x8) {
            if (lane % 8 == 0) scratch.graded[first_8x8_lane + lane / 8] = graded[lane];
        } else if (lane % 8 < 4 && lane < lanes) {
            const int taker = part == Part::chroma ? h264::coded_chroma_ac + block : h264::raster_of(block);
            scratch.graded[taker] = (graded[lane] >> lane % 8 * 16 & 0xffff) >> (part == Part::luma ? 0 : 1);
        }
    });
    return true;
}

// Transforms and grades the DC coefficients that `grade_units` has just set aside.
WARP_FN bool grade_dc(bool is_luma, int qp, ResidualScratch& scratch) {
    const int count = is_luma ? 16 : 4;
    int16_t* grades = is_luma ? scratch.luma[h264::transform_4x4].at : scratch.chroma.at;
    const auto values = warp::map([&](warp::Lane lane) {
        if (lane >= (is_luma ? 16 : 8)) return 0;
        int total = 0;
        for (int block = 0; block < count; ++block)
            total += h264::dc_sign(is_luma, block, lane & (count - 1)) * scratch.dc[(lane & -count) + block];
        return grade(total, quantiser_table.at[h264::transform_4x4][qp % 6][0][0], (is_luma ? 9 : 8) + qp / 6);
    });
    const uint32_t graded = warp::ballot([&](warp::Lane lane) { return values[lane] != 0; });
    if (graded == 0) return false;
    warp::each([&](warp::Lane lane) {
        if (values[lane] != 0) grades[16 * lane] = int16_t(values[lane]);
        if (is_luma && lane == 0) scratch.graded[h264::coded_luma_dc] = graded;
        if (!is_luma && lane < 2) scratch.graded[h264::coded_chroma_dc + lane] = graded >> 4 * lane & 15;
    });
    return true;
}

}  // namespace warp264::encoder
