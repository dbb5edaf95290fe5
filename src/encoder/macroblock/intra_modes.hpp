// Chooses among the intra types and their modes.
#pragma once
#include "encoder/macroblock/residual.hpp"

namespace warp264::encoder {

WARP_FN warp::Lanes<int> choose_intra_levels(Workspace& ws, bool intra_16x16) {
    return choose_levels(*ws.frame.costs, tuning::intra_trellis_lambda_q4 * ws.rates.trellis_scale_q8 >> 8, intra_16x16,
                         ws.residual);
}

struct WholePrediction {
    warp::Block samples;
    int mode;
    int cost;  // as SATD
};

WARP_FN WholePrediction best_whole_prediction(const Workspace& ws, bool is_luma) {
    const bool has_left = ws.around.left().is_available();
    const bool has_top = ws.around.top().is_available();
    const warp::Block source = is_luma ? h264::luma_of(ws.source) : h264::chroma_of(ws.source);
    WholePrediction best{source, 0, no_cost};
    WARP_ROLLED
    for (int mode = 0; mode < 4; ++mode) {
        if (!h264::whole_mode_allowed(mode, has_left, has_top)) continue;
        const warp::Block samples = h264::predict_whole(ws.border, has_left, has_top, is_luma, mode);
        const int bits = is_luma ? 0 : std::min(h264::chroma_mode_number(mode), 2);
        const int cost = warp::satd(source, samples) + ws.rates.satd_of(bits);
        if (cost < best.cost) best = {samples, mode, cost};
    }
    return best;
}

WARP_FN void code_intra_chroma(Workspace& ws) {
    const WholePrediction prediction = best_whole_prediction(ws, false);
    h264::set_chroma(ws.trial, prediction.samples);
    grade_chroma(ws);
    const CodedPart part = reconstruct_chroma(ws, choose_intra_levels(ws, false));
    warp::copy(ws.intra_chroma.levels, ws.residual.chroma);
    warp::once([&] {
        ws.intra_chroma.part = part;
        ws.intra_chroma.mode = h264::chroma_mode_number(prediction.mode);
    });
}

WARP_FN int finish_intra_trial(Workspace& ws, const CodedPart& luma, const h264::LumaLevels& levels) {
    const IntraChroma& chroma = ws.intra_chroma;
    warp::once([&] {
        h264::Macroblock& mb = ws.around.current();
        mb.coded = luma.coded | chroma.part.coded;
        mb.cbp = uint8_t(luma.cbp | chroma.part.cbp);
        mb.chroma_mode = uint8_t(chroma.mode);
    });
    return finish_trial(ws, luma.cost + chroma.part.cost, levels, chroma.levels);
}

WARP_FN int try_intra_16x16(Workspace& ws, const WholePrediction& prediction) {
    start_trial(ws, h264::MbType::intra_16x16);
    warp::once([&] { ws.around.current().mode_16x16 = uint8_t(prediction.mode); });
    h264::set_luma(ws.trial, prediction.samples);
    const int qp = ws.rates.qp;
    ResidualScratch& scratch = ws.residual;
    grade_units(ws.source.luma, ws.trial.luma, Part::luma_without_dc, h264::transform_4x4, qp, scratch);
    grade_dc(true, qp, scratch);
    const auto bits_q8 = choose_intra_levels(ws, true);
    const uint32_t coded = coded_blocks(bits_q8);
    const h264::LumaLevels& levels = scratch.luma[h264::transform_4x4];
    h264::scale_dc(levels.at, true, qp, scratch.dc);
    h264::add_residual(levels.at, scratch.dc, h264::transform_4x4, qp, 15, ws.trial.luma, scratch.transposition);
    const bool with_ac = (coded & 0xffff) != 0;
    const int bits = bits_of(bits_q8, 1U << h264::coded_luma_dc | (with_ac ? 0xffff : 0));
    const int cost = sum_of_quadrants(luma_distortion(ws)) + ws.rates.cost_of(bits);
    return finish_intra_trial(ws, {cost, coded, with_ac ? 15 : 0}, levels);
}

// Codes one 8x8 or 4x4 block. The warp's four units each take one of the four likeliest modes, all the way to
// reconstruction; a 4x4 block is the first of its unit, with zeros around it.
class IntraBlockCoder {
public:
    struct Result {
        int cost;  // without the mode's bits, which belong to the header
        int mode_bits_q8;
        bool coded;
    };

    WARP_FN IntraBlockCoder(Workspace& ws, int number, h264::TransformSize size)
        : ws_(ws),
          number_(number),
          size_(size),
          block_(h264::intra_block(ws.around, number, 4 << size)),
          predicted_mode_(h264::predicted_block_mode(ws.around.current(), ws.around.left(), ws.around.top(),
                                                     h264::raster_of(number))) {}

    [[nodiscard]] WARP_FN Result code() const {
        h264::mix_palette(ws_.intra.canvas, block_, ws_.intra.palette);
        const warp::Block source = warp::map([&](warp::Lane lane) -> warp::Row {
            if (lane % 8 >= block_.size) return 0;
            const warp::Row row = ws_.source.luma[h264::luma_row_at(block_.x, block_.y + lane % 8)];
            return size_ == h264::transform_8x8 ? row : uint32_t(row >> 8 * (block_.x & 4));
        });
        const auto modes = likeliest_modes(source);
        const warp::Block prediction = predict(modes);
        warp::each([&](warp::Lane lane) {
            ws_.intra.repeated_source[lane] = source[lane];
            ws_.trial.luma[lane] = prediction[lane];
        });
        const auto bits_q8 = code_residual();
        const auto texture = ws_.frame.effort.texture_weight_q4 != 0 ? quadrant_texture(source) : bits_q8;
        const auto distortion = quadrant_distortion(ws_, ws_.intra.repeated_source, ws_.trial.luma, texture);
        const auto costs =
            warp::map([&](warp::Lane lane) { return distortion[lane] + ws_.rates.cost_of(std::abs(bits_q8[lane])); });
        const auto totals =
            warp::map([&](warp::Lane lane) { return costs[lane] + ws_.rates.cost_of(mode_bits_q8(modes[lane])); });
        const int least = warp::min(totals);
        const int winner = warp::lowest_bit(warp::ballot([&](warp::Lane lane) { return totals[lane] == least; }));
        const int mode = warp::broadcast(modes, winner);
        keep(winner / 8, mode);
        return {warp::broadcast(costs, winner), mode_bits_q8(mode), warp::broadcast(bits_q8, winner) > 0};
    }

private:
    [[nodiscard]] WARP_FN int mode_bits_q8(int mode) const {
        const auto& flag = ws_.frame.costs->decisions[h264::context::intra_mode_predicted];
        return mode == predicted_mode_ ? flag[1] : flag[0] + 3 * 256;
    }

    [[nodiscard]] WARP_FN warp::Block predict(const warp::Lanes<int>& modes) const {
        return warp::map([&](warp::Lane lane) {
            return lane % 8 < block_.size
                       ? h264::predict_block_row(ws_.intra.palette, block_.size, modes[lane], lane % 8)
                       : 0;
        });
    }

    // A mode for each unit, by SATD. Where fewer than four are allowed, DC fills the rest.
    [[nodiscard]] WARP_FN warp::Lanes<int> likeliest_modes(const warp::Block& source) const {
        constexpr int ruled_out = 1 << 24;
        const uint32_t allowed = h264::allowed_block_modes(block_);
        // Lane 8 * unit + round keeps the cost of mode 4 * round + unit.
        auto costs = warp::map([](warp::Lane) { return ruled_out; });
        WARP_ROLLED
        for (int round = 0; round < 3; ++round) {
            const auto modes =
                warp::map([&](warp::Lane lane) { return std::min(4 * round + lane / 8, h264::block_modes - 1); });
            const auto satds = warp::quadrant_satd(source, predict(modes));
            costs = warp::map([&](warp::Lane lane) {
                const int mode = 4 * round + lane / 8;
                if (lane % 8 != round || (allowed >> mode & 1) == 0) return costs[lane];
                return 16 * (satds[lane] + (mode == predicted_mode_ ? 0 : ws_.rates.satd_of(3))) + mode;
            });
        }
        auto chosen = warp::map([](warp::Lane) { return 0; });
        WARP_ROLLED
        for (int unit = 0; unit < 4; ++unit) {
            const int least = warp::min(costs);
            const int mode = least == ruled_out ? h264::intra_dc_mode : least & 15;
            chosen = warp::map([&](warp::Lane lane) { return lane / 8 == unit ? mode : chosen[lane]; });
            costs = warp::map([&](warp::Lane lane) { return costs[lane] == least ? ruled_out : costs[lane]; });
        }
        return chosen;
    }

    // Each lane receives the trellis's answer for its unit.
    [[nodiscard]] WARP_FN warp::Lanes<int> code_residual() const {
        ResidualScratch& scratch = ws_.residual;
        grade_units(ws_.intra.repeated_source, ws_.trial.luma, Part::luma, size_, ws_.rates.qp, scratch);
        const auto bits_q8 = warp::shuffle(choose_intra_levels(ws_, false), [&](warp::Lane lane) {
            return size_ == h264::transform_8x8 ? first_8x8_lane + lane / 8 : h264::raster_of(lane / 8 * 4);
        });
        const uint32_t units = quadrants_where([&](warp::Lane lane) { return bits_q8[lane] > 0; });
        if (units != 0)
            h264::add_residual(scratch.luma[size_].at, nullptr, size_, ws_.rates.qp, units, ws_.trial.luma,
                               scratch.transposition);
        return bits_q8;
    }

    WARP_FN void keep(int unit, int mode) const {
        const int words = block_.size / 4;
        warp::each([&](warp::Lane lane) {
            if (lane < 8 * words * words)
                warp::as<uint32_t>(&ws_.intra.levels.at[16 * number_ + 2 * lane]) =
                    warp::as<uint32_t>(&ws_.residual.luma[size_].at[64 * unit + 2 * lane]);
            if (lane / 2 < block_.size && lane % 2 < words)
                warp::as<uint32_t>(ws_.intra.canvas.at(block_.x + lane % 2 * 4, block_.y + lane / 2)) =
                    (&warp::as<uint32_t>(&ws_.trial.luma[8 * unit]))[lane];
            if (lane < words * words) ws_.around.current().intra_modes[h264::raster_of(number_ + lane)] = int8_t(mode);
        });
    }

    Workspace& ws_;
    int number_;  // of its first 4x4 block, in coding order
    h264::TransformSize size_;
    h264::IntraBlock block_;
    int predicted_mode_;
};

WARP_LARGE IntraBlockCoder::Result code_intra_block(Workspace& ws, int number, h264::TransformSize size) {
    ws.convoy->close_up();
    return IntraBlockCoder(ws, number, size).code();
}

// Returns the cost, or `no_cost` once it is plain that the macroblock cannot win.
WARP_FN int try_intra_blocks(Workspace& ws, h264::TransformSize size) {
    h264::start_canvas(ws.border, ws.intra.canvas);
    start_trial(ws, h264::MbType::intra_blocks);
    warp::once([&] { ws.around.current().transform_8x8 = size == h264::transform_8x8; });
    CodedPart luma{0, 0, 0};
    int mode_bits_q8 = 0;
    const int covered = size == h264::transform_8x8 ? 4 : 1;
    WARP_ROLLED
    for (int number = 0; number < 16; number += covered) {
        const IntraBlockCoder::Result block = code_intra_block(ws, number, size);
        luma.cost += block.cost;
        mode_bits_q8 += block.mode_bits_q8;
        if (block.coded) {
            luma.coded |=
                size == h264::transform_8x8 ? h264::quadrant_blocks(number / 4) : 1U << h264::raster_of(number);
            luma.cbp |= 1 << number / 4;
        }
        const int so_far = luma.cost + ws.rates.cost_of(mode_bits_q8);
        // It gives up when well over its share of the best cost.
        const int share = std::min(16, number + covered + 4);
        if (so_far >= (ws.best.cost - ws.intra_chroma.part.cost) / 16 * share) return no_cost;
    }
    h264::set_luma(ws.trial, warp::map([&](warp::Lane lane) {
                       return warp::as<warp::Row>(ws.intra.canvas.at(warp::block_x(lane), warp::block_y(lane)));
                   }));
    return finish_intra_trial(ws, luma, ws.intra.levels);
}

WARP_FN bool is_worth(const Workspace& ws, int cost, int bits) {
    return 16 * int64_t{cost} >= int64_t{ws.rates.lambda_q8} * bits;
}

// The steps of the choice among intra types. Each returns the next.
WARP_LARGE Step try_whole_intra(Workspace& ws) {
    const ModeEffort& effort = ws.frame.effort;
    const WholePrediction whole = best_whole_prediction(ws, true);
    if (!intra_can_rival(ws, whole.cost, effort.intra_16x16_margin_q8)) return Step::begin;
    code_intra_chroma(ws);
    const int cost = whole.cost / 2 < ws.least_satd ? try_intra_16x16(ws, whole) : no_cost;
    constexpr int least_block_bits = 12;
    if (!is_worth(ws, ws.best.cost, least_block_bits) ||
        256 * int64_t{cost} > int64_t{ws.best.cost} * effort.intra_8x8_margin_q8)
        return Step::begin;
    return ws.frame.slice.allows_8x8 ? Step::blocks_8x8 : Step::blocks_4x4;
}

WARP_LARGE Step try_intra_size(Workspace& ws, h264::TransformSize size) {
    const int cost = try_intra_blocks(ws, size);
    const bool goes_on =
        size == h264::transform_8x8 && cost <= ws.best.cost && is_worth(ws, cost, ws.frame.effort.intra_4x4_bits);
    return goes_on ? Step::blocks_4x4 : Step::begin;
}

}  // namespace warp264::encoder
