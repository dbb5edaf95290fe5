// Chooses levels by rate and distortion. Each lane takes one block, and visits only the places that have a grade.
#pragma once
#include "encoder/macroblock/bit_costs.hpp"
#include "encoder/macroblock/quantise.hpp"
#include "encoder/tuning.hpp"

namespace warp264::encoder {

// One way to code the places visited so far. Costs are relative to a block of zeros, in squared grades.
struct TrellisPath {
    int cost;
    int bits_q8;
    int state;
    int last;
};

WARP_FN int level_bits_q8(const BlockCosts& costs, int state, int level) {
    constexpr int tabled = BlockCosts::tabled_levels;
    if (level <= tabled) return costs.levels[state][level];
    return costs.levels[state][tabled] + 512 * (warp::bit_width(uint32_t(level - tabled + 1)) - 1);
}

// Goes through the block backwards, as the coder will, and keeps the best path that has a level. At each place that
// path may go on, or give way to one that ends here. Returns the bits of the levels, or 0 if none is worth them.
WARP_FN int choose_block_levels(int16_t* values, int stride, uint64_t graded, const BlockCosts& costs, int lambda_q4,
                                int entry_bits_q8) {
    constexpr int no_path = 1 << 29;
    constexpr int surely_coded = 8 * 256;  // Larger grades count as this one, so that costs fit an int.
    TrellisPath best{no_path, 0, 0, -1};
    for (uint64_t rest = graded; rest != 0;) {
        const int place = warp::bit_width(rest) - 1;
        rest ^= uint64_t{1} << place;
        const int value = values[place * stride];
        const int magnitude = std::abs(value) < coarse_grade ? std::abs(value) : 256 * (std::abs(value) - coarse_grade);
        const int if_zero = std::min(magnitude, surely_coded) * std::min(magnitude, surely_coded);
        const BlockCosts::Place flags = costs.places[place];
        const TrellisPath before = best;
        int chosen = 0;
        const auto offer = [&](int level) {
            const int gain = (magnitude - 256 * level) * (magnitude - 256 * level) - if_zero;
            const int more_bits = flags.as_more + level_bits_q8(costs, before.state, level);
            const int last_bits = flags.as_last + level_bits_q8(costs, 0, level);
            const int go_on = before.cost + gain + (lambda_q4 * more_bits >> 4);
            const int end_here = gain + (lambda_q4 * last_bits >> 4);
            if (std::min(go_on, end_here) >= best.cost) return;
            chosen = level;
            best = go_on < end_here
                       ? TrellisPath{go_on, before.bits_q8 + more_bits, h264::next_level_state(before.state, level), before.last}
                       : TrellisPath{end_here, last_bits, h264::next_level_state(0, level), place};
        };
        const int nearest = (magnitude + 128) >> 8;
        offer(nearest);
        if (nearest > 1) offer(nearest - 1);
        values[place * stride] = int16_t(value < 0 ? -chosen : chosen);
    }
    const bool worthwhile = best.cost + (lambda_q4 * entry_bits_q8 >> 4) < 0;
    for (uint64_t rest = worthwhile ? graded >> best.last >> 1 << best.last << 1 : graded; rest != 0;) {
        const int place = warp::bit_width(rest) - 1;
        rest ^= uint64_t{1} << place;
        values[place * stride] = 0;
    }
    return worthwhile ? best.bits_q8 : 0;
}

struct TrellisBlock {
    h264::BlockKind kind;
    int offset;  // of its first value from the start of ResidualScratch::luma
};

WARP_FN TrellisBlock trellis_block(int lane, bool intra_16x16) {
    constexpr int chroma = 512;
    if (lane < 16) return {intra_16x16 ? h264::luma_ac : h264::luma_4x4, 16 * h264::raster_of(lane) + int(intra_16x16)};
    if (lane < h264::coded_chroma_dc) return {h264::chroma_ac, chroma + 16 * (lane - h264::coded_chroma_ac) + 1};
    if (lane < h264::coded_luma_dc) return {h264::chroma_dc, chroma + 64 * (lane - h264::coded_chroma_dc)};
    if (lane < first_8x8_lane) return {h264::luma_dc, 0};
    return {h264::luma_8x8, 256 + 64 * (lane - first_8x8_lane)};
}

// Turns all grades since the last call into levels. Each lane returns its block's bits, with its flag, and
// negated if the block has no level.
WARP_CALL warp::Lanes<int> choose_levels(const BitCosts& costs, int lambda_q4, bool intra_16x16, ResidualScratch& scratch) {
    static_assert(offsetof(ResidualScratch, luma) == 0 && offsetof(ResidualScratch, chroma) == 1024);
    warp::Lanes<int> bits_q8;
    warp::each([&](warp::Lane lane) {
        const auto [kind, offset] = trellis_block(lane, intra_16x16);
        const BlockCosts& prices = costs.blocks[kind];
        bits_q8[lane] = -prices.not_coded;
        const uint64_t graded = scratch.graded[lane];
        if (graded == 0) return;
        scratch.graded[lane] = 0;
        const bool is_dc = kind == h264::luma_dc || kind == h264::chroma_dc;
        const int entry = prices.coded - prices.not_coded + (kind == h264::chroma_ac ? tuning::chroma_ac_bits_q8 : 0);
        const int bits = choose_block_levels(&warp::as<int16_t>(&scratch) + offset, is_dc ? 16 : 1, graded, prices, lambda_q4, entry);
        if (bits != 0) bits_q8[lane] = prices.coded + bits;
    });
    return bits_q8;
}

}  // namespace warp264::encoder
