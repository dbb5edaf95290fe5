// Clause 8.4.2: prediction from reference pictures whose half samples were computed in advance.
#pragma once
#include "h264/macroblock.hpp"
#include "h264/plane.hpp"
#include "h264/weights.hpp"

namespace warp264::h264 {

inline constexpr int max_refs = 2;  // in each list

// Luma planes reach this far beyond each edge. From three samples out, half samples repeat like whole ones.
inline constexpr int luma_margin = 8;

struct ReferencePicture {
    Plane luma;    // Whole samples. Then three more planes: half a sample right, down, and both.
    Plane chroma;  // Cb, then Cr.

    [[nodiscard]] static constexpr ReferencePicture in(uint8_t* memory, Grid grid) {
        const Plane luma{memory, 16 * grid.columns + 2 * luma_margin, 16 * grid.rows + 2 * luma_margin};
        return {luma, {luma.later(4).samples, 8 * grid.columns, 8 * grid.rows}};
    }
    [[nodiscard]] static constexpr int bytes(Grid grid) {
        return 4 * 256 * (grid.columns + 1) * (grid.rows + 1) + 128 * grid.count() + warp::load_slack;
    }
};

// Lists hold different pictures: the first earlier ones, the second later ones.
struct ReferenceLists {
    ReferencePicture pictures[2][max_refs];
    int count[2];
    int implicit_weight[max_refs][max_refs];  // of the second list's picture, out of 64
    Weights weights;
};

// Clause 8.4.2.3.1, from display positions, for a frame between the two references.
constexpr int implicit_weight(int before, int current, int after) {
    const int from_before = 2 * (current - before);
    const int between = 2 * (after - before);
    return (from_before * ((16384 + between / 2) / between) + 32) >> 8;
}

// Where the sample at (half_x, half_y) half samples is, from the start of the first plane.
WARP_FN int half_sample_offset(const Plane& luma, int half_x, int half_y) {
    return ((half_x & 1) + 2 * (half_y & 1)) * luma.size() + (half_y >> 1) * luma.width + (half_x >> 1);
}

// Eight luma samples from a place in the planes, in quarter samples. half_samples(half_x, half_y) reads eight.
template <class HalfSamples>
WARP_FN warp::Row quarter_samples(int x, int y, HalfSamples half_samples) {
    // A quarter position is the mean of two half positions; on a diagonal, of the two that are half in one axis.
    const int swap = x & y & ~((x ^ y) >> 1) & 1;
    return warp::average(half_samples(x >> 1, (y + swap) >> 1), half_samples((x + 1) >> 1, (y + 1 - swap) >> 1));
}

WARP_FN warp::Row quarter_samples_inside(const Plane& luma, int x, int y) {
    return quarter_samples(x, y, [&](int half_x, int half_y) {
        return warp::load_unaligned(luma.samples + half_sample_offset(luma, half_x, half_y));
    });
}

// Eight luma samples from (x, y), moved by `mv`.
WARP_FN warp::Row predict_luma_row(const Plane luma, int x, int y, Mv mv) {
    const int quarter_x = 4 * (x + luma_margin) + mv.x;
    const int quarter_y = 4 * (y + luma_margin) + mv.y;
    if (luma.holds(quarter_x >> 2, quarter_y >> 2, 9, 2)) return quarter_samples_inside(luma, quarter_x, quarter_y);
    return quarter_samples(quarter_x, quarter_y, [&](int half_x, int half_y) {
        const Plane plane = luma.later((half_x & 1) + 2 * (half_y & 1));
        return row_across_edge(plane.samples, plane.width, plane.height, half_x >> 1, half_y >> 1);
    });
}

// Four chroma samples.
WARP_FN uint32_t predict_chroma_word(const Plane& plane, int x, int y, Mv mv) {
    const auto [upper, lower] = plane.two_rows(x + (mv.x >> 3), y + (mv.y >> 3));
    return warp::bilinear_word(upper, lower, mv.x & 7, mv.y & 7);
}

// Joins the lists that a quadrant uses; from_list(picture, mv) predicts from one.
template <class FromList>
WARP_FN warp::Row predict_from_lists(const ReferenceLists& lists, const Motion& motion, int quadrant, int component,
                                     FromList from_list) {
    const int ref_0 = motion.ref[0][quadrant];
    const int ref_1 = motion.ref[1][quadrant];
    const int list = ref_0 >= 0 ? 0 : 1;
    const warp::Row first = from_list(lists.pictures[list][motion.ref[list][quadrant]], motion.mv[list][quadrant]);
    if (lists.weights.used) return lists.weights.of[component].apply(first);
    if (ref_0 < 0 || ref_1 < 0) return first;
    const warp::Row second = from_list(lists.pictures[1][ref_1], motion.mv[1][quadrant]);
    const int weight = lists.implicit_weight[ref_0][ref_1];
    return weight == 32 ? warp::average(first, second) : warp::blend(first, second, weight);
}

WARP_CALL warp::Block predict_luma(const ReferenceLists& lists, const Motion& motion, int mb_x, int mb_y) {
    return warp::map([&](warp::Lane lane) {
        return predict_from_lists(lists, motion, lane / 8, 0, [&](const ReferencePicture& picture, Mv mv) {
            return predict_luma_row(picture.luma, 16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane), mv);
        });
    });
}

WARP_CALL void predict_chroma(const ReferenceLists& lists, const Motion& motion, int mb_x, int mb_y, Samples& out) {
    warp::each([&](warp::Lane lane) {
        const int plane = lane / 16;
        const int y = lane / 2 % 8;
        const int half = lane % 2;
        const warp::Row word =
            predict_from_lists(lists, motion, y / 4 * 2 + half, 1 + plane, [&](const ReferencePicture& picture, Mv mv) {
                return predict_chroma_word(picture.chroma.later(plane), 8 * mb_x + 4 * half, 8 * mb_y + y, mv);
            });
        (&warp::as<uint32_t>(out.chroma))[lane] = uint32_t(word);
    });
}

}  // namespace warp264::h264
