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
}

// Puts a prediction on trial. Returns its luma distortion.
WARP_LARGE warp::Lanes<int> start_inter_trial(Workspace& ws, h264::MbType type, const h264::Motion& motion,
                                              int direct_quadrants) {
    h264::Macroblock& mb = ws.around.current();
    start_trial(ws, type);
    warp::copy(mb.motion, motion);
    warp::once([&] { mb.direct_quadrants = uint8_t(direct_quadrants); });
    h264::predict(ws.frame.references, motion, ws.x, ws.y, ws.trial);
    return luma_distortion(ws);
}

// With the inferred motion, the macroblock on trial is a skip so far, and has been tried as one.
WARP_FN void finish_inter_trial(Workspace& ws, const warp::Lanes<int>& plain) {
    const bool inferred = ws.around.current().type == h264::MbType::skip;
    if (inferred) spell_out_skip(ws);
    if (ws.around.current().has_partitions()) h264::derive_mvd(ws.around);
    code_inter_residual(ws, plain, !inferred);
}

// Sets ws.inter.options[shape] from what the search found, and returns its cost as SATD.
WARP_LARGE int choose_lists(Workspace& ws, Shape shape) {
    InterOption& option = ws.inter.options[shape];
    const bool in_b = ws.frame.slice.type == h264::SliceType::b;
    const auto found = [&](int list, int quadrant) -> const Found& { return ws.found[list][quadrant][shape]; };
    const auto set_motion = [&](int quadrant, int lists) {
        for (int list = 0; list < 2; ++list) {
            const bool used = (lists >> list & 1) != 0;
            option.motion.mv[list][quadrant] = used ? found(list, quadrant).mv : Mv{};
            option.motion.ref[list][quadrant] = int8_t(used ? found(list, quadrant).ref() : h264::unused_ref);
        }
    };
    warp::for_each(4, [&](int quadrant) { set_motion(quadrant, in_b ? 3 : 1); });
    // A cost, and in its two low bits the lists; none means direct. Only the lanes of `shape` count.
    auto choices = warp::map([&](warp::Lane lane) { return 4 * found(0, lane / 8).cost + 1; });
    const auto leads = [&](warp::Lane lane) { return lane % 8 == shape; };
    if (in_b) {
        const auto both =
            partition_sums(warp::quadrant_satd(h264::luma_of(ws.source), predict_luma(ws, option.motion)));
        choices = warp::map([&](warp::Lane lane) {
            const int quadrant = lane / 8;
            const int joint = both[lane] + found(0, quadrant).rate() + found(1, quadrant).rate() + ws.rates.satd_of(1);
            const int explicit_choice =
                std::min(std::min(choices[lane], 4 * found(1, quadrant).cost + 2), 4 * joint + 3);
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
    const int type_bits = shape == h264::shape_16x16 ? 0
                                                     : (shape == h264::shape_8x8 ? 3 : 2) * (in_b ? 2 : 1) +
                                                           (in_b && shape == h264::shape_8x8 ? 8 : 0);
    const int total = warp::sum(
        warp::map([&](warp::Lane lane) { return leads(lane) && (lane / 8 & ~shape) == 0 ? choices[lane] >> 2 : 0; }));
    // In a fade the search measured against a source with the weight undone.
    const h264::Weights& weights = ws.frame.references.weights;
    return ws.rates.satd_of(type_bits) +
           (weights.used ? total * std::min(weights.of[0].scale, +h264::Weight::unit) / h264::Weight::unit : total);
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

inline constexpr int untried_option = 1 << 24;

WARP_LARGE void offer_option(Workspace& ws, int option, int cost) {
    const bool repeats =
        option != InterState::inferred_option && same_motion(ws.inter.options[option].motion, ws.inter.inferred);
    warp::once([&] { ws.inter.option_costs[option] = repeats ? untried_option : std::min(cost, +untried_option); });
}

WARP_FN warp::Lanes<int> option_costs(const Workspace& ws) {
    return warp::map([&](warp::Lane lane) {
        return lane <= InterState::inferred_option ? ws.inter.option_costs[lane] : untried_option;
    });
}

// The first step of each macroblock that has references. Like the others, it returns the next.
WARP_FN Step try_skip(Workspace& ws, uint32_t colocated_still) {
    const FrameJob& frame = ws.frame;
    h264::infer_motion(ws.around, frame.slice.type, colocated_still, ws.inter.inferred);
    const auto plain = start_inter_trial(ws, h264::MbType::skip, ws.inter.inferred, 15);
    const int cost =
        finish_trial(ws, sum_of_quadrants(plain) + chroma_distortion(ws), ws.residual.luma[0], ws.residual.chroma);
    if (cost < ws.rates.cost_of(256 * frame.effort.sure_skip_bits)) return Step::begin;

    const auto satds = warp::quadrant_satd(h264::luma_of(ws.source), h264::luma_of(ws.trial));
    const int satd = sum_of_quadrants(satds);
    // Inferred motion that is far worse than the lookahead's gets a residual only if the search finds nothing better.
    const bool is_promising = satd < ws.analysis.inter_cost * 9 / 8 + ws.rates.satd_of(tuning::promising_skip_bits);
    warp::each([&](warp::Lane lane) {
        if (lane <= InterState::inferred_option)
            ws.inter.option_costs[lane] = lane == InterState::inferred_option && !is_promising ? satd : untried_option;
        if (lane % 8 != 0) return;
        ws.inter.inferred_satd[lane / 8] = satds[lane];
        ws.inter.inferred_distortion[lane / 8] = plain[lane];
        if (lane == 0) ws.inter.skip_satd = satd;
    });
    return is_promising ? Step::inferred : Step::search;
}

WARP_FN Step after_search(const Workspace& ws) {
    const ModeEffort& effort = ws.frame.effort;
    if (ws.inter.trials < effort.full_trials &&
        warp::min(option_costs(ws)) <= (ws.least_satd * effort.trial_margin_q8 >> 8) + ws.rates.satd_of(4))
        return Step::trial;
    return intra_can_rival(ws, ws.analysis.intra_cost, effort.intra_margin_q8) ? Step::intra : Step::begin;
}

WARP_FN int lists_of(const Workspace& ws) { return ws.frame.slice.type == h264::SliceType::b ? 2 : 1; }

WARP_LARGE Step search_unsplit(Workspace& ws) {
    search_whole(ws, lists_of(ws));
    const int cost = choose_lists(ws, h264::shape_16x16);
    const int skip = ws.inter.skip_satd;
    offer_option(ws, h264::shape_16x16, cost);
    warp::once([&] {
        ws.least_satd = std::min(skip, cost);
        ws.inter.trials = 0;
    });
    const bool is_settled =
        cost < ws.rates.satd_of(ws.frame.effort.split_bits) || (lists_of(ws) == 2 && 16 * cost > 17 * skip);
    return is_settled ? after_search(ws) : Step::split;
}

// Searches for quadrants, and then for halves.
WARP_LARGE Step search_split(Workspace& ws) {
    const int lists = lists_of(ws);
    const auto whole = [&](int list) { return ws.found[list][0][h264::shape_16x16].cost; };
    WARP_ROLLED
    for (int number = h264::shape_8x8; number > h264::shape_16x16; --number) {
        const auto shape = Shape(number);
        WARP_ROLLED
        for (int list = 0; list < lists; ++list)
            if (lists == 1 || 16 * whole(list) < tuning::second_list_margin_q4 * whole(1 - list))
                search_partitions(ws, list, shape);
        const int cost = choose_lists(ws, shape);
        const int before = ws.least_satd;
        offer_option(ws, shape, cost);
        warp::once([&] { ws.least_satd = std::min(before, cost); });
        if (shape == h264::shape_8x8 && cost > before + ws.rates.satd_of(ws.frame.effort.halves_bits * lists)) break;
    }
    return after_search(ws);
}

// Codes in full the inferred motion, before the search, or the best of the remaining options.
WARP_LARGE Step try_inter_option(Workspace& ws, bool has_searched) {
    auto plain = warp::map([&](warp::Lane lane) { return ws.inter.inferred_distortion[lane / 8]; });
    if (has_searched) {
        const int chosen = warp::lane_of_min(option_costs(ws));
        warp::once([&] {
            ws.inter.option_costs[chosen] = untried_option;
            ++ws.inter.trials;
        });
        const bool inferred = chosen == InterState::inferred_option;
        const InterOption& option = ws.inter.options[chosen % 4];
        ws.convoy->close_up();
        plain =
            start_inter_trial(ws, inferred ? h264::MbType::skip : h264::MbType(chosen),
                              inferred ? ws.inter.inferred : option.motion, inferred ? 15 : option.direct_quadrants);
    }
    ws.convoy->close_up();
    finish_inter_trial(ws, plain);
    if (has_searched) return after_search(ws);
    const bool stands = ws.best.mb.type == h264::MbType::skip && !lookahead_beats_skip(ws, ws.inter.skip_satd);
    return stands ? Step::begin : Step::search;
}

}  // namespace warp264::encoder
