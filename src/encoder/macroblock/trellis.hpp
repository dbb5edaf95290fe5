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

// Moves the path on by one place, and returns the level there. The place may have the nearest level or the one below,
// and the path may give way to one that ends here.
WARP_FN int extend_path(TrellisPath& path, int place, int magnitude, const BlockCosts& costs, int lambda) {
    constexpr int surely_coded = 8 * 256;  // Larger grades gain as much as this one, so that costs fit an int.
    const int nearest = (magnitude + 128) >> 8;
    const int error = magnitude - 256 * nearest;
    const int capped = std::min(magnitude, surely_coded);
    const int near_gain = error * error - capped * capped;
    const int low_gain = near_gain + 512 * error + 65536;

    const int tabled = std::min(nearest, +BlockCosts::tabled_levels);
    const int escape_bits = 512 * (warp::bit_width(uint32_t(nearest - tabled + 1)) - 1);
    const BlockCosts::Place flags = costs.places[place];
    const BlockCosts::Level later = costs.levels[path.state][tabled];
    const BlockCosts::Level first = costs.levels[0][tabled];
    const int near_bits = flags.as_more + later.own;
    const int low_bits = nearest > 1 ? flags.as_more + later.below : 0;
    const int near_cost = near_gain + lambda * near_bits;
    const int low_cost = low_gain + lambda * low_bits;
    const bool lower = low_cost <= near_cost;
    const int go_on = path.cost + std::min(near_cost, low_cost);

    const bool last_lower = lower && nearest > 1;
    const int last_bits = flags.as_last + (last_lower ? first.below : first.own);
    const int end_here = (last_lower ? low_gain : near_gain) + lambda * last_bits;

    const bool ends = end_here < go_on;
    const int level = nearest - int(ends ? last_lower : lower);
    path = {std::min(go_on, end_here), escape_bits + (ends ? last_bits : path.bits_q8 + (lower ? low_bits : near_bits)),
            h264::next_level_state(ends ? 0 : path.state, level), ends ? place : path.last};
    return level;
}

WARP_FN int pop_highest(uint64_t& places) {
    const int place = warp::bit_width(places) - 1;
    places ^= uint64_t{1} << place;
    return place;
}

// Goes through the block backwards, as the coder will, and keeps the best path that has a level.
// Returns the bits of the levels, or 0 if none is worth them.
WARP_FN int choose_block_levels(int16_t* values, int stride, uint64_t graded, const BlockCosts& costs, int lambda,
                                int entry_bits_q8) {
    constexpr int no_path = 1 << 29;
    TrellisPath path{no_path, 0, 0, 0};
    for (uint64_t rest = graded; rest != 0;) {
        const int place = pop_highest(rest);
        const int value = values[place * stride];
        const int magnitude = std::max(std::abs(value), 256 * (std::abs(value) - coarse_grade));
        const int level = extend_path(path, place, magnitude, costs, lambda);
        values[place * stride] = int16_t(value < 0 ? -level : level);
    }
    const bool worthwhile = path.cost + lambda * entry_bits_q8 < 0;
    for (uint64_t rest = worthwhile ? graded >> path.last >> 1 << path.last << 1 : graded; rest != 0;)
        values[pop_highest(rest) * stride] = 0;
    return worthwhile ? path.bits_q8 : 0;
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
WARP_LARGE warp::Lanes<int> choose_levels(const BitCosts& costs, int lambda_q4, bool intra_16x16,
                                          ResidualScratch& scratch) {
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
        const int bits = choose_block_levels(&warp::as<int16_t>(&scratch) + offset, is_dc ? 16 : 1, graded, prices,
                                             (lambda_q4 + 8) >> 4, entry);
        if (bits != 0) bits_q8[lane] = prices.coded + bits;
    });
    return bits_q8;
}

}  // namespace warp264::encoder
