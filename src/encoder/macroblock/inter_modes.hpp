// Chooses among skip, direct and the four shapes: by SATD first, then by coding the best few in full.
#pragma once
#include "encoder/macroblock/motion_refinement.hpp"
#include "encoder/macroblock/residual.hpp"

namespace warp264::encoder {

WARP_FN warp::Block predict_luma(const Workspace& ws, const h264::Motion& motion) {
    return h264::predict_luma(ws.frame.references, motion, ws.x, ws.y);
}

// Makes the macroblock on trial, which has the inferred motion, one that can have a residual.
WARP_FN void spell_out_skip(Workspace& ws) {
    const bool in_p = ws.frame.slice.type == h264::SliceType::p;
    warp::once([&] {
        ws.around.current().type = in_p ? h264::MbType::inter_16x16 : h264::MbType::direct;
        ws.around.current().direct_quadrants = in_p ? 0 : 15;
    });
    if (in_p) h264::derive_mvd(ws.around);
}

WARP_CALL void try_inter(Workspace& ws, h264::MbType type, const h264::Motion& motion, int direct_quadrants) {
    h264::Macroblock& mb = ws.around.current();
    start_trial(ws, type);
    warp::copy(mb.motion, motion);
    warp::once([&] { mb.direct_quadrants = uint8_t(direct_quadrants); });
    const warp::Block prediction = predict_luma(ws, motion);
    h264::set_luma(ws.trial, prediction);
    h264::predict_chroma(ws.frame.references, motion, ws.x, ws.y, ws.trial);
    const auto plain = luma_distortion(ws);
    const bool inferred = type == h264::MbType::skip;
    if (inferred) {
        const int cost = finish_trial(ws, sum_of_quadrants(plain) + chroma_distortion(ws), ws.residual.luma[0]);
        if (cost < ws.rates.cost_of(256 * ws.frame.effort.sure_skip_bits)) return;
        const auto satds = warp::quadrant_satd(h264::luma_of(ws.source), prediction);
        warp::each([&](warp::Lane lane) {
            if (lane % 8 == 0) ws.inter.inferred_satd[lane / 8] = satds[lane];
        });
        spell_out_skip(ws);
    } else {
        h264::derive_mvd(ws.around);
    }
    code_inter_residual(ws, plain, !inferred);
}

// Sets ws.inter.options[shape] from what the search found, and returns its cost as SATD.
WARP_CALL int choose_lists(Workspace& ws, Shape shape) {
    InterOption& option = ws.inter.options[shape];
    const bool in_b = ws.frame.slice.type == h264::SliceType::b;
    const auto found = [&](int list, int quadrant) -> const Found& { return ws.inter.found[list][quadrant][shape]; };
    const auto set_motion = [&](int quadrant, int lists) {
        for (int list = 0; list < 2; ++list) {
            const bool used = (lists >> list & 1) != 0;
            option.motion.mv[list][quadrant] = used ? found(list, quadrant).mv : Mv{};
            option.motion.ref[list][quadrant] = int8_t(used ? found(list, quadrant).ref : h264::unused_ref);
        }
    };
    warp::for_each(4, [&](int quadrant) { set_motion(quadrant, in_b ? 3 : 1); });
    // A cost, and in its two low bits the lists; none means direct. Only the lanes of `shape` count.
    auto choices = warp::map([&](warp::Lane lane) { return 4 * found(0, lane / 8).cost() + 1; });
    const auto leads = [&](warp::Lane lane) { return lane % 8 == shape; };
    if (in_b) {
        const auto both = partition_sums(warp::quadrant_satd(h264::luma_of(ws.source), predict_luma(ws, option.motion)));
        choices = warp::map([&](warp::Lane lane) {
            const int quadrant = lane / 8;
            const int joint = both[lane] + found(0, quadrant).rate + found(1, quadrant).rate + ws.rates.satd_of(1);
            const int explicit_choice = std::min(std::min(choices[lane], 4 * found(1, quadrant).cost() + 2), 4 * joint + 3);
            if (shape != h264::shape_8x8) return explicit_choice;
            return std::min(explicit_choice, 4 * (ws.inter.inferred_satd[quadrant] - ws.rates.satd_of(2)));
        });
        warp::each([&](warp::Lane lane) {
            if (!leads(lane)) return;
            const int quadrant = lane / 8;
            if ((choices[lane] & 3) != 0) return set_motion(quadrant, choices[lane] & 3);
            for (int list = 0; list < 2; ++list) {
                option.motion.mv[list][quadrant] = ws.inter.inferred.mv[list][quadrant];
                option.motion.ref[list][quadrant] = ws.inter.inferred.ref[list][quadrant];
            }
        });
    }
    const auto led = warp::shuffle(choices, [&](warp::Lane lane) { return (lane & 24) | shape; });
    const uint32_t direct = quadrants_where([&](warp::Lane lane) { return (led[lane] & 3) == 0; });
    warp::once([&] { option.direct_quadrants = int(direct); });
    if (direct == 15) return no_cost;
    const int type_bits = shape == h264::shape_16x16 ? 0 : (shape == h264::shape_8x8 ? 3 : 2) * (in_b ? 2 : 1) + (in_b && shape == h264::shape_8x8 ? 8 : 0);
    const int total = warp::sum(warp::map([&](warp::Lane lane) { return leads(lane) && (lane / 8 & ~shape) == 0 ? choices[lane] >> 2 : 0; }));
    // In a fade the search measured against a source with the weight undone.
    const h264::Weights& weights = ws.frame.references.weights;
    return ws.rates.satd_of(type_bits) + (weights.used ? total * std::min(weights.of[0].scale, +h264::Weight::unit) / h264::Weight::unit : total);
}

WARP_FN bool same_motion(const h264::Motion& a, const h264::Motion& b) {
    return warp::ballot([&](warp::Lane lane) {
               const int list = lane / 4 % 2;
               return a.mv[list][lane % 4] != b.mv[list][lane % 4] || a.ref[list][lane % 4] != b.ref[list][lane % 4];
           }) == 0;
}

// Whether the lookahead's motion predicts so much better than a skip that a search is worthwhile.
WARP_FN bool lookahead_beats_skip(Workspace& ws, int skip_satd) {
    const FrameJob& frame = ws.frame;
    const int lists = ws.analysis.lists;
    if (lists == 0) return true;
    h264::Motion& motion = ws.inter.options[0].motion;
    warp::for_each(8, [&](int index) {
        const int list = index / 4;
        const bool used = (lists >> list & 1) != 0;
        motion.ref[list][index % 4] = int8_t(used ? 0 : h264::unused_ref);
        motion.mv[list][index % 4] = within_limits(frame, ws.analysis.mv[list], 0);
    });
    const int satd = warp::satd(h264::luma_of(ws.source), predict_luma(ws, motion)) + ws.rates.satd_of(6);
    return 256 * satd < frame.effort.skip_margin_q8 * skip_satd;
}

// The cost of each shape as SATD, in the lane of its number.
WARP_FN warp::Lanes<int> search_shapes(Workspace& ws) {
    const int lists = ws.frame.slice.type == h264::SliceType::b ? 2 : 1;
    auto costs = warp::map([](warp::Lane) { return no_cost; });
    int whole = 0;
    search_whole(ws, lists);
    WARP_ROLLED
    for (int turn = 0; turn < 4; ++turn) {
        const auto shape = Shape(-turn & 3);  // 16x16, 8x8, then the halves
        WARP_ROLLED
        for (int list = 0; list < lists && turn > 0; ++list) search_motion(ws, list, shape, 0);
        const int cost = choose_lists(ws, shape);
        costs = warp::map([&](warp::Lane lane) { return int(lane) == shape ? cost : costs[lane]; });
        if (turn == 0) whole = cost;
        if (turn == 0 && cost < ws.rates.satd_of(ws.frame.effort.split_bits)) break;
        if (turn == 1 && cost > whole + ws.rates.satd_of(K(HV,10) * lists)) break;
    }
    return costs;
}

// Returns the least SATD of the predictions, or 0 if the macroblock is so well skipped that nothing else need be tried.
WARP_FN int try_inter_modes(Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const bool in_b = frame.slice.type == h264::SliceType::b;
    const uint32_t still = in_b ? frame.colocated_still[ws.y * frame.grid.columns + ws.x] : 0;
    h264::infer_motion(ws.around, frame.slice.type, still, ws.inter.inferred);
    try_inter(ws, h264::MbType::skip, ws.inter.inferred, 15);
    const bool skipped = ws.best.mb.type == h264::MbType::skip;
    if (skipped && ws.best.cost < ws.rates.cost_of(256 * frame.effort.sure_skip_bits)) return 0;
    const int* satds = ws.inter.inferred_satd;
    const int skip_satd = satds[0] + satds[1] + satds[2] + satds[3];
    if (skipped && !lookahead_beats_skip(ws, skip_satd)) return 0;

    auto costs = search_shapes(ws);
    const int least = std::min(warp::min(costs), skip_satd);
    const int limit = (least * frame.effort.trial_margin_q8 >> 8) + ws.rates.satd_of(4);
    WARP_ROLLED
    for (int trial = 0; trial < frame.effort.full_trials; ++trial) {
        const int cost = warp::min(costs);
        if (cost > limit) break;
        const int shape = warp::lowest_bit(warp::ballot([&](warp::Lane lane) { return costs[lane] == cost; }));
        costs = warp::map([&](warp::Lane lane) { return lane == shape ? no_cost : costs[lane]; });
        const InterOption& option = ws.inter.options[shape];
        if (!same_motion(option.motion, ws.inter.inferred)) try_inter(ws, h264::MbType(shape), option.motion, option.direct_quadrants);
    }
    return least + 1;
}

}  // namespace warp264::encoder
