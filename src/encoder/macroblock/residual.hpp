// Codes the residual of the prediction on trial, and leaves out the parts that are not worth their bits.
#pragma once
#include "encoder/macroblock/trellis.hpp"
#include "encoder/macroblock/workspace.hpp"

namespace warp264::encoder {

inline constexpr uint32_t chroma_ac_blocks = 0xffU << h264::coded_chroma_ac;
inline constexpr uint32_t chroma_dc_blocks = 3U << h264::coded_chroma_dc;

WARP_FN uint32_t coded_blocks(const warp::Lanes<int>& bits_q8) {
    return warp::ballot([&](warp::Lane lane) { return bits_q8[lane] > 0; });
}

WARP_FN int bits_of(const warp::Lanes<int>& bits_q8, uint32_t blocks) {
    return warp::sum(
        warp::map([&](warp::Lane lane) { return (blocks >> lane & 1) != 0 ? std::abs(bits_q8[lane]) : 0; }));
}

WARP_FN bool grade_chroma(Workspace& ws) {
    const int qp = ws.rates.chroma_qp;
    const bool any_ac =
        grade_units(ws.source.chroma, ws.trial.chroma, Part::chroma, h264::transform_4x4, qp, ws.residual);
    return grade_dc(false, qp, ws.residual) || any_ac;
}

WARP_FN void add_chroma_residual(const h264::ChromaLevels& levels, int qp, h264::Samples& samples,
                                 ResidualScratch& scratch) {
    h264::scale_dc(levels.at, false, qp, scratch.dc);
    h264::add_residual(levels.at, scratch.dc, h264::transform_4x4, qp, 3, samples.chroma, scratch.transposition);
}

// `bits_q8` is the trellis's answer.
WARP_LARGE CodedPart reconstruct_chroma(Workspace& ws, const warp::Lanes<int>& bits_q8) {
    const CodedPart plain{chroma_distortion(ws), 0, 0};
    const uint32_t coded = coded_blocks(bits_q8) & (chroma_ac_blocks | chroma_dc_blocks);
    if (coded == 0) return plain;
    const warp::Block prediction = h264::chroma_of(ws.trial);
    add_chroma_residual(ws.residual.chroma, ws.rates.chroma_qp, ws.trial, ws.residual);
    const bool with_ac = (coded & chroma_ac_blocks) != 0;
    const int cost =
        chroma_distortion(ws) + ws.rates.cost_of(bits_of(bits_q8, chroma_dc_blocks | (with_ac ? chroma_ac_blocks : 0)));
    if (cost + ws.rates.cost_of(tuning::chroma_bits_q8) < plain.cost) return {cost, coded, with_ac ? 32 : 16};
    h264::set_chroma(ws.trial, prediction);
    return plain;
}

// Each lane receives the bits of its quadrant's blocks.
WARP_FN warp::Lanes<int> quadrant_bits(const warp::Lanes<int>& bits_q8, h264::TransformSize size) {
    const auto own = warp::shuffle(bits_q8, [&](warp::Lane lane) {
        return size == h264::transform_8x8 ? first_8x8_lane + lane / 8 : h264::raster_of(lane / 8 * 4 + lane % 4);
    });
    const auto magnitudes = warp::map([&](warp::Lane lane) { return std::abs(own[lane]); });
    return size == h264::transform_8x8 ? magnitudes : warp::group_sum<4>(magnitudes);
}

// Reconstructs the luma of an inter prediction with one transform size. `plain` is the prediction's distortion.
WARP_FN CodedPart reconstruct_luma(Workspace& ws, h264::TransformSize size, const warp::Lanes<int>& bits_q8,
                                   const warp::Block& prediction, const warp::Lanes<int>& plain) {
    const uint32_t blocks = coded_blocks(bits_q8);
    const uint32_t units =
        size == h264::transform_8x8
            ? blocks >> first_8x8_lane
            : quadrants_where([&](warp::Lane lane) { return (blocks & h264::quadrant_blocks(lane / 8)) != 0; });
    if (units == 0) return {no_cost, 0, 0};
    h264::set_luma(ws.trial, prediction);
    h264::add_residual(ws.residual.luma[size].at, nullptr, size, ws.rates.qp, units, ws.trial.luma,
                       ws.residual.transposition);
    const auto distortion = luma_distortion(ws);
    const auto bits = quadrant_bits(bits_q8, size);
    const auto costs = warp::map([&](warp::Lane lane) { return distortion[lane] + ws.rates.cost_of(bits[lane]); });
    const int overhead = ws.rates.cost_of(tuning::quadrant_bits_q8);
    const uint32_t kept =
        units & quadrants_where([&](warp::Lane lane) { return costs[lane] + overhead < plain[lane]; });
    const auto is_kept = [&](warp::Lane lane) { return (kept >> lane / 8 & 1) != 0; };
    warp::each([&](warp::Lane lane) {
        if (!is_kept(lane)) ws.trial.luma[lane] = prediction[lane];
    });
    const uint32_t in_kept =
        warp::ballot([&](warp::Lane lane) { return lane < 16 && (kept >> h264::raster_of(lane) / 4 & 1) != 0; });
    return {sum_of_quadrants(warp::map([&](warp::Lane lane) { return is_kept(lane) ? costs[lane] : plain[lane]; })),
            size == h264::transform_8x8 ? in_kept : in_kept & blocks, int(kept)};
}

// Finishes the inter macroblock on trial, whose prediction is in place and has the luma distortion `plain`.
// Without a residual it is tried only if `even_if_empty`.
WARP_FN void code_inter_residual(Workspace& ws, const warp::Lanes<int>& plain, bool even_if_empty) {
    const int qp = ws.rates.qp;
    const auto grade_luma = [&](h264::TransformSize size) {
        return grade_units(ws.source.luma, ws.trial.luma, Part::luma, size, qp, ws.residual);
    };
    const bool allows_8x8 = ws.frame.slice.allows_8x8;
    const bool any_luma = grade_luma(allows_8x8 ? h264::transform_8x8 : h264::transform_4x4);
    if (any_luma && allows_8x8 && ws.frame.effort.inter_4x4) grade_luma(h264::transform_4x4);
    auto bits_q8 = warp::map([](warp::Lane) { return 0; });
    ws.convoy->close_up();
    if (grade_chroma(ws) || any_luma)
        bits_q8 = choose_levels(*ws.frame.costs, tuning::inter_trellis_lambda_q4 * ws.rates.trellis_scale_q8 >> 8,
                                false, ws.residual);
    ws.convoy->close_up();
    if (coded_blocks(bits_q8) == 0 && !even_if_empty) return;

    const CodedPart chroma = reconstruct_chroma(ws, bits_q8);
    const warp::Block prediction = h264::luma_of(ws.trial);
    warp::Block shown = prediction;
    CodedPart luma{sum_of_quadrants(plain), 0, 0};
    int to_beat = luma.cost - (chroma.cbp == 0 ? ws.rates.cost_of(tuning::residual_bits_q8) : 0);
    h264::TransformSize chosen = h264::transform_4x4;
    WARP_ROLLED
    for (int size = h264::transform_8x8; size >= h264::transform_4x4; --size) {
        const CodedPart part = reconstruct_luma(ws, h264::TransformSize(size), bits_q8, prediction, plain);
        const int with_flags = part.cost + ws.rates.cost_of(warp::count_bits(part.cbp) * tuning::quadrant_bits_q8);
        if (part.cbp == 0 || with_flags >= to_beat) continue;
        luma = part;
        to_beat = with_flags;
        chosen = h264::TransformSize(size);
        shown = h264::luma_of(ws.trial);
    }
    ws.convoy->close_up();
    if ((luma.cbp | chroma.cbp) == 0 && !even_if_empty) return;
    h264::set_luma(ws.trial, shown);
    warp::once([&] {
        h264::Macroblock& mb = ws.around.current();
        mb.coded = luma.coded | chroma.coded;
        mb.cbp = uint8_t(luma.cbp | chroma.cbp);
        mb.transform_8x8 = chosen == h264::transform_8x8;
    });
    finish_trial(ws, luma.cost + chroma.cost, ws.residual.luma[chosen], ws.residual.chroma);
}

}  // namespace warp264::encoder
