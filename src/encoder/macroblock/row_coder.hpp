// Takes a row from left to right: decides each macroblock, stores it, deblocks and interpolates.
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
    if (y < 0) return frame.slice_qp;
    return std::max<int>(frame.slice_qp, frame.analysis[(y + 1) * frame.grid.columns - 1].least_qp);
}

// A frame that is shown but is no reference does not pin its rows' QPs, so its deblocking has to wait for them.
WARP_FN bool needs_whole_row_above(const FrameJob& frame) {
    return !frame.is_reference && frame.output.luma.samples != nullptr;
}

// Once for each warp.
WARP_FN void prepare(Workspace& ws) {
    warp::each([&](warp::Lane lane) { ws.residual.graded[lane] = 0; });
}

WARP_FN void start_row(Workspace& ws, int y) {
    warp::once([&] {
        ws.x = 0;
        ws.y = y;
        ws.running_qp = ws.inherited_qp = qp_at_row_end(ws.frame, y - 1);
        ws.previous_changed_qp = false;
    });
    WARP_ROLLED
    for (int place = 0; place < 6; ++place) warp::copy(ws.around.at[place / 3][place % 3], h264::outside_macroblock);
}

// Shifts the row above by one, bringing in the macroblock of column `x`.
WARP_FN void shift_above(Workspace& ws, int x) {
    const FrameJob& frame = ws.frame;
    for (int place = 0; place < 2; ++place) {
        warp::copy(ws.around.at[0][place], ws.around.at[0][place + 1]);
        warp::copy(ws.border.above[place], ws.border.above[place + 1]);
    }
    if (x == frame.grid.columns) return warp::copy(ws.around.at[0][2], h264::outside_macroblock);
    const int index = (ws.y - 1) * frame.grid.columns + x;
    warp::copy_fresh(ws.around.at[0][2], frame.macroblocks[index]);
    warp::copy_fresh(ws.border.above[2], frame.bottoms[index]);
}

WARP_FN Rates choose_rates(const Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const int wanted_q8 = frame.base_qp_q8 + ws.analysis.qp_offset_q8;
    const bool near_enough = std::abs(wanted_q8 - 256 * ws.running_qp) < tuning::qp_hysteresis_q8;
    const int rounded = near_enough ? ws.running_qp : (wanted_q8 + 128) >> 8;
    const bool pinned = frame.is_reference && ws.x + 1 == frame.grid.columns && ws.y + 1 < frame.grid.rows;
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
    warp::copy(ws.analysis, frame.analysis[ws.y * frame.grid.columns + x]);
    if (x == 0 && ws.y > 0 && needs_whole_row_above(frame)) {
        warp::copy_fresh(ws.around.current(), frame.macroblocks[ws.y * frame.grid.columns - 1]);
        warp::once([&] { ws.inherited_qp = ws.around.current().qp; });
    }
    if (ws.y > 0) {
        WARP_ROLLED
        for (int column = x == 0 ? 0 : x + 1; column <= x + 1; ++column) shift_above(ws, column);
    }
    h264::set_luma(ws.source, luma);
    h264::set_chroma(ws.source, chroma);
    const Rates rates = choose_rates(ws);
    warp::once([&] {
        ws.rates = rates;
        ws.best.cost = no_cost;
    });
    const auto texture =
        frame.effort.texture_weight_q4 != 0 ? quadrant_texture(luma) : warp::map([](warp::Lane) { return 0; });
    warp::each([&](warp::Lane lane) {
        if (lane % 8 == 0) ws.source_texture[lane / 8] = texture[lane];
    });
}

// Gives the chosen macroblock, which has no residual, the least that lets it send a QP: one chroma DC level, in the
// plane where it does least harm.
WARP_CALL void force_residual(Workspace& ws) {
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
    warp::for_each(128, [&](int i) { ws.best.levels.chroma.at[i] = int16_t(i == 64 * plane ? level : 0); });
    add_chroma_residual(ws.best.levels.chroma, ws.rates.chroma_qp, ws.best.samples, ws.residual);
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
    const int index = ws.y * frame.grid.columns + ws.x;
    warp::copy(frame.macroblocks[index], mb);
    if (mb.coded != 0) warp::copy(frame.levels[index], ws.best.levels);
    warp::each([&](warp::Lane lane) {
        frame.bottoms[index].samples[lane] = side_sample(ws.best.samples, false, lane);
        ws.border.left.samples[lane] = side_sample(ws.best.samples, true, lane);
    });
    if (frame.output.luma.samples == nullptr) return;
    warp::copy(ws.around.current(), mb);
    h264::deblock(ws.around, ws.best.samples, frame.output, ws.x, ws.y, frame.effort.chroma_qp_offset, ws.tile);
    if (!frame.is_reference) return;
    const uint32_t still = warp::ballot([&](warp::Lane lane) { return lane < 4 && h264::is_still(mb.motion, lane); });
    warp::once([&] { frame.still[index] = uint8_t(still); });
    h264::interpolate_after(frame.output.luma, frame.grid, ws.x, ws.y, ws.interpolation);
}

// Takes the macroblock at ws.x, whose neighbours and references must be finished, through three stages.
class MacroblockCoder {
public:
    WARP_FN explicit MacroblockCoder(Workspace& ws) : ws_(ws), inter_(ws) {}

    [[nodiscard]] WARP_FN bool is_undecided() const { return undecided_; }

    // Decides the macroblock if it is plainly a skip.
    WARP_FN void begin() {
        const bool predicted = ws_.frame.slice.type != h264::SliceType::i;
        start_macroblock(ws_);
        if (predicted) inter_.try_skip();
        undecided_ = !predicted || inter_.wants_search();
    }

    // All warps of a team call this together, whether they have anything to decide or not. The code is several times
    // the size of the instruction cache, so they go through it step by step, and one fetch serves them all.
    WARP_FN void decide_with_team() {
        const auto step = [](bool wanted, auto work) {
            const bool any = warp::team_count(wanted) > 0;
            if (wanted) work();
            return any;
        };
        const bool predicted = undecided_ && ws_.frame.slice.type != h264::SliceType::i;
        WARP_ROLLED
        for (int turn = 0; step(predicted && inter_.wants_search(), [&] { inter_.search(turn); });) ++turn;
        while (step(predicted && inter_.wants_trial(), [&] { inter_.trial(); })) {
        }
        IntraDecision intra(ws_, undecided_, predicted ? inter_.least_satd() : no_cost);
        step(intra.wanted(), [&] { intra.try_whole(); });
        WARP_ROLLED
        for (int size = h264::transform_8x8; size >= h264::transform_4x4; --size)
            step(intra.wanted(), [&] { intra.try_blocks(h264::TransformSize(size)); });
        undecided_ = false;
    }

    // Stores the macroblock, and moves on to the next.
    WARP_FN void finish() {
        if (ws_.rates.must_send_qp && !ws_.best.mb.sends_qp()) force_residual(ws_);
        store_macroblock(ws_);
        warp::copy(ws_.around.at[1][0], ws_.best.mb);
        warp::once([&] { warp::release(ws_.frame.progress[ws_.y], ++ws_.x); });
    }

private:
    Workspace& ws_;
    InterDecision inter_;
    bool undecided_ = false;
};

}  // namespace warp264::encoder
