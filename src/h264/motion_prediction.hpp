// Clause 8.4.1: predicted vectors, and the motion of skipped and spatial direct macroblocks.
#pragma once
#include "h264/macroblock.hpp"

namespace warp264::h264 {

struct ListMotion {
    Mv mv;
    int ref;
};

// x runs from -1 to 2 and y from -1 to 1, in quadrants from the current macroblock's first.
WARP_FN ListMotion motion_at(const Neighbourhood& around, int list, int x, int y) {
    const Motion& motion = around.at[y >= 0 ? 1 : 0][(x + 2) / 2].motion;
    const int quadrant = (y & 1) * 2 + (x & 1);
    return {motion.mv[list][quadrant], motion.ref[list][quadrant]};
}

struct MotionNeighbours {
    ListMotion a, b, c;
};

WARP_FN MotionNeighbours motion_neighbours(const Neighbourhood& around, int list, Shape shape, int quadrant) {
    const int x = quadrant & shape & 1;
    const int y = (quadrant & shape) >> 1;
    ListMotion c = motion_at(around, list, x + 2 - (shape & 1), y - 1);
    if (c.ref == unavailable_ref) c = motion_at(around, list, x - 1, y - 1);
    return {motion_at(around, list, x - 1, y), motion_at(around, list, x, y - 1), c};
}

WARP_FN int median(int a, int b, int c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }

WARP_FN Mv median_prediction(const MotionNeighbours& near, int ref) {
    const auto& [a, b, c] = near;
    if (b.ref == unavailable_ref && c.ref == unavailable_ref) return a.mv;
    if (int(a.ref == ref) + int(b.ref == ref) + int(c.ref == ref) == 1)
        return a.ref == ref ? a.mv : b.ref == ref ? b.mv : c.mv;
    return make_mv(median(a.mv.x, b.mv.x, c.mv.x), median(a.mv.y, b.mv.y, c.mv.y));
}

// For the partition that holds `quadrant`. Earlier partitions must be set in the current macroblock.
WARP_FN Mv predict_mv(const Neighbourhood& around, int list, Shape shape, int quadrant, int ref) {
    const MotionNeighbours near = motion_neighbours(around, list, shape, quadrant);
    if (shape == shape_16x8 || shape == shape_8x16) {
        const bool second = (quadrant & shape) != 0;
        const ListMotion favoured = shape == shape_16x8 ? (second ? near.a : near.b) : (second ? near.c : near.a);
        if (favoured.ref == ref) return favoured.mv;
    }
    return median_prediction(near, ref);
}

WARP_FN ListMotion p_skip_motion(const Neighbourhood& around, int list) {
    if (list == 1) return {Mv{}, unused_ref};
    const MotionNeighbours near = motion_neighbours(around, 0, shape_16x16, 0);
    const auto stops = [](ListMotion n) { return n.ref == unavailable_ref || (n.ref == 0 && n.mv == Mv{}); };
    return {stops(near.a) || stops(near.b) ? Mv{} : median_prediction(near, 0), 0};
}

// colZeroFlag, for frames that take this macroblock's picture as their first backward reference.
WARP_FN bool is_still(const Motion& motion, int quadrant) {
    const int list = motion.ref[0][quadrant] >= 0 ? 0 : 1;
    const Mv mv = motion.mv[list][quadrant];
    return motion.ref[list][quadrant] == 0 && mv.x >= -1 && mv.x <= 1 && mv.y >= -1 && mv.y <= 1;
}

// The motion of a skipped macroblock, which in B slices is also the direct motion.
// `colocated_still` has a bit for each quadrant.
WARP_FN void infer_motion(const Neighbourhood& around, SliceType slice, uint32_t colocated_still, Motion& motion) {
    const auto inferred = warp::map([&](warp::Lane lane) -> ListMotion {
        if (lane >= 8) return {Mv{}, unused_ref};
        const int list = lane / 4;
        if (slice == SliceType::p) return p_skip_motion(around, list);
        const MotionNeighbours near = motion_neighbours(around, list, shape_16x16, 0);
        // As unsigned numbers, the negative ones are the largest.
        const int ref = int(std::min(std::min(unsigned(near.a.ref), unsigned(near.b.ref)), unsigned(near.c.ref)));
        if (ref < 0) return {Mv{}, unused_ref};
        const bool still = ref == 0 && (colocated_still >> lane % 4 & 1) != 0;
        return {still ? Mv{} : median_prediction(near, ref), ref};
    });
    const bool any_list = warp::ballot([&](warp::Lane lane) { return inferred[lane].ref >= 0; }) != 0;
    warp::each([&](warp::Lane lane) {
        if (lane >= 8) return;
        motion.mv[lane / 4][lane % 4] = inferred[lane].mv;
        motion.ref[lane / 4][lane % 4] = static_cast<int8_t>(any_list ? inferred[lane].ref : 0);
    });
}

// Sets the current macroblock's vector differences from its motion.
WARP_FN void derive_mvd(Neighbourhood& around) {
    Macroblock& mb = around.current();
    warp::for_each(8, [&](int index) {
        const int list = index / 4;
        const int quadrant = index % 4;
        const int ref = mb.motion.ref[list][quadrant];
        const bool sent = ref >= 0 && (mb.direct_quadrants >> quadrant & 1) == 0;
        mb.mvd[list][quadrant] =
            sent ? mb.motion.mv[list][quadrant] - predict_mv(around, list, mb.shape(), quadrant, ref) : Mv{};
    });
}

}  // namespace warp264::h264
