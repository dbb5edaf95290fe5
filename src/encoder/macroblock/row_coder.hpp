// Takes a row from left to right: decides each macroblock, step by step, and stores it.
//
// A macroblock without residual inherits its QP from the one before it, and deblocking uses that QP. At the start of a
// row that is the end of the row above, which the wavefront has not reached. So each row of a reference frame is made
// to end at a QP that is known beforehand.
#pragma once
#include "encoder/macroblock/inter_modes.hpp"
#include "encoder/macroblock/intra_modes.hpp"
#include "picture/picture.hpp"

namespace warp264::encoder {

WARP_FN int qp_at_row_end(const FrameJob& frame, int y) {
    return std::max<int>(frame.slice_qp, frame.analysis[(y + 1) * frame.grid.columns - 1].least_qp);
}

// Once for each warp.
WARP_FN void prepare(Workspace& ws) {
    warp::each([&](warp::Lane lane) { ws.residual.graded[lane] = 0; });
}

WARP_FN void start_row(Workspace& ws, int y) {
    warp::once([&] {
        ws.x = 0;
        ws.y = y;
        ws.running_qp = ws.inherited_qp =
            ws.frame.slice.has_top(y) ? qp_at_row_end(ws.frame, y - 1) : ws.frame.slice_qp;
        ws.previous_changed_qp = false;
    });
    WARP_ROLLED
    for (int place = 0; place < 6; ++place) warp::copy(ws.around.at[place / 3][place % 3], h264::outside_macroblock);
}

// Takes up a row that another warp may have left at `parked`. The job is put in place while that is on its way.
WARP_FN void resume_row(Workspace& ws, const FrameJob& job, const MacroblockState& parked, Step step, int x, int y) {
    const auto frame = warp::fetch(job);
    if (step == Step::filter)
        warp::once([&] {
            ws.x = x;
            ws.y = y;
        });
    else if (step != Step::begin)
        warp::copy<MacroblockState>(ws, parked);
    else if (x > 0)
        warp::copy<RowState>(ws, parked);
    warp::put(ws.frame, frame);
    if (step == Step::begin && x == 0) start_row(ws, y);
}

WARP_FN void park_row(const Workspace& ws, Step next) {
    if (next == Step::begin) warp::copy<RowState>(ws.frame.parked[ws.y], ws);
    if (next != Step::begin && next != Step::filter) warp::copy<MacroblockState>(ws.frame.parked[ws.y], ws);
}

// Shifts the row above by one, bringing in the macroblock of column `x`.
WARP_FN void shift_above(Workspace& ws, int x) {
    const FrameJob& frame = ws.frame;
    const int index = (ws.y - 1) * frame.grid.columns + std::min(x, frame.grid.columns - 1);
    const auto next = warp::fetch(x == frame.grid.columns ? h264::outside_macroblock : frame.macroblocks[index]);
    const auto side = warp::fetch(frame.bottoms[index]);
    for (int place = 0; place < 2; ++place) {
        warp::copy(ws.around.at[0][place], ws.around.at[0][place + 1]);
        warp::copy(ws.border.above[place], ws.border.above[place + 1]);
    }
    warp::put(ws.around.at[0][2], next);
    warp::put(ws.border.above[2], side);
}

WARP_FN Rates choose_rates(const Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const int wanted_q8 = frame.base_qp_q8 + ws.analysis.qp_offset_q8;
    const bool near_enough = std::abs(wanted_q8 - 256 * ws.running_qp) < tuning::qp_hysteresis_q8;
    const int rounded = near_enough ? ws.running_qp : (wanted_q8 + 128) >> 8;
    const bool pinned = frame.is_reference && ws.x + 1 == frame.grid.columns && ws.y + 1 < frame.grid.rows &&
                        frame.slice.has_top(ws.y + 1);
    const int qp =
        pinned ? qp_at_row_end(frame, ws.y)
               : std::min(std::max(rounded, std::max<int>(frame.least_qp, ws.analysis.least_qp)), +h264::max_qp);
    return rates_at(qp, wanted_q8 + (frame.slice.type == h264::SliceType::b ? 1 : -1) * tuning::b_price_offset_q8,
                    frame.effort.chroma_qp_offset, pinned && qp != ws.running_qp);
}

WARP_FN void start_macroblock(Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const int x = ws.x;
    const warp::Block luma = picture::load_luma(frame.source_luma, x, ws.y);
    const warp::Block chroma = picture::load_chroma(frame.source_chroma, x, ws.y);
    const auto analysis = warp::fetch(frame.analysis[ws.index()]);
    if (frame.slice.has_top(ws.y)) {
        if (x == 0 && frame.needs_whole_row_above())
            warp::once([&] { ws.inherited_qp = frame.macroblocks[ws.index() - 1].qp; });
        WARP_ROLLED
        for (int column = x == 0 ? 0 : x + 1; column <= x + 1; ++column) shift_above(ws, column);
    }
    warp::put(ws.analysis, analysis);
    h264::set_luma(ws.source, luma);
    h264::set_chroma(ws.source, chroma);
    const Rates rates = choose_rates(ws);
    warp::once([&] {
        ws.rates = rates;
        ws.best.cost = ws.least_satd = no_cost;
    });
    const auto texture =
        frame.effort.texture_weight_q4 != 0 ? quadrant_texture(luma) : warp::map([](warp::Lane) { return 0; });
    warp::each([&](warp::Lane lane) {
        if (lane % 8 == 0) ws.source_texture[lane / 8] = texture[lane];
    });
}

// Gives the chosen macroblock, which has no residual, the least that lets it send a QP: one chroma DC level, in the
// plane where it does least harm.
WARP_LARGE void force_residual(Workspace& ws) {
    h264::Macroblock& mb = ws.around.current();
    warp::copy(mb, ws.best.mb);
    if (mb.type == h264::MbType::skip) spell_out_skip(ws);
    if (mb.has_partitions()) h264::derive_mvd(ws.around);
    const warp::Block source = h264::chroma_of(ws.source);
    const warp::Block shown = h264::chroma_of(ws.best.samples);
    const auto errors = warp::group_sum<8>(
        warp::map([&](warp::Lane lane) { return h264::sum_of(source[lane]) - h264::sum_of(shown[lane]); }));
    const int plane = std::abs(warp::broadcast(errors, 8)) > std::abs(warp::broadcast(errors, 0)) ? 1 : 0;
    const int level = warp::broadcast(errors, 8 * plane) < 0 ? -1 : 1;
    warp::for_each(128, [&](int i) { ws.residual.chroma.at[i] = int16_t(i == 64 * plane ? level : 0); });
    warp::copy(ws.frame.levels[ws.index()].chroma, ws.residual.chroma);
    add_chroma_residual(ws.residual.chroma, ws.rates.chroma_qp, ws.best.samples, ws.residual);
    warp::once([&] {
        mb.cbp = 16;
        mb.coded = 1U << (h264::coded_chroma_dc + plane);
    });
    warp::copy(ws.best.mb, mb);
}

// The sample of the chosen macroblock that is number `index` of its right or bottom Side.
WARP_FN uint8_t side_sample(const h264::Samples& samples, bool right, int index) {
    const int along = index < 16 ? index : index % 8;
    const int edge = index < 16 ? 15 : 7;
    const int x = right ? edge : along;
    const int y = right ? along : edge;
    const warp::Row* row = index < 16 ? &samples.luma[h264::luma_row_at(x, y)] : &samples.chroma[(index & 8) + y];
    return (&warp::as<uint8_t>(row))[x % 8];
}

WARP_FN void store_macroblock(Workspace& ws) {
    const FrameJob& frame = ws.frame;
    h264::Macroblock& mb = ws.best.mb;
    warp::once([&] {
        ws.previous_changed_qp = mb.sends_qp() && ws.rates.qp != ws.running_qp;
        if (mb.sends_qp()) ws.running_qp = ws.rates.qp;
        mb.row_has_set_qp = mb.sends_qp() || ws.around.left().row_has_set_qp;
        mb.qp = uint8_t(mb.row_has_set_qp ? ws.running_qp : ws.inherited_qp);
    });
    const int index = ws.index();
    warp::copy(frame.macroblocks[index], mb);
    warp::each([&](warp::Lane lane) {
        frame.bottoms[index].samples[lane] = side_sample(ws.best.samples, false, lane);
        ws.border.left.samples[lane] = side_sample(ws.best.samples, true, lane);
    });
    if (!frame.output.exists()) return;
    h264::store_unfiltered(ws.best.samples, frame.output, ws.x, ws.y);
    if (!frame.is_reference) return;
    const uint32_t still = warp::ballot([&](warp::Lane lane) { return lane < 4 && h264::is_still(mb.motion, lane); });
    warp::once([&] { frame.still[index] = uint8_t(still); });
}

WARP_LARGE void finish_macroblock(Workspace& ws) {
    store_macroblock(ws);
    warp::copy(ws.around.at[1][0], ws.best.mb);
    warp::once([&] { ++ws.x; });
}

WARP_LARGE Step begin_macroblock(Workspace& ws) {
    const h264::SliceType type = ws.frame.slice.type;
    const uint32_t colocated_still = type == h264::SliceType::b ? ws.frame.colocated_still[ws.index()] : 0;
    start_macroblock(ws);
    return type == h264::SliceType::i ? Step::intra : try_skip(ws, colocated_still);
}

WARP_FN Step take_step(Step step, Workspace& ws) {
    if (step == Step::begin) return begin_macroblock(ws);
    if (step == Step::inferred || step == Step::trial) return try_inter_option(ws, step == Step::trial);
    if (step == Step::search) return search_unsplit(ws);
    if (step == Step::split) return search_split(ws);
    if (step == Step::intra) return try_whole_intra(ws);
    return try_intra_size(ws, step == Step::blocks_8x8 ? h264::transform_8x8 : h264::transform_4x4);
}

// Takes a step with the macroblock at ws.x, whose neighbours and references must be finished, and returns the next.
WARP_FN Step decide_further(Step step, Workspace& ws) {
    const Step next = take_step(step, ws);
    if (next != Step::begin) return next;
    if (ws.rates.must_send_qp && !ws.best.mb.sends_qp()) force_residual(ws);
    finish_macroblock(ws);
    return Step::begin;
}

}  // namespace warp264::encoder
