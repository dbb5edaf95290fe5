// What the lookahead tells the later stages.
#pragma once
#include <cstdint>

#include "h264/macroblock.hpp"

namespace warp264::encoder {

struct BlockAnalysis {
    h264::Mv mv[2];  // to the first picture of each list
    int intra_cost;  // SATD
    int inter_cost;  // SATD of the best of `lists`, at most intra_cost
    int16_t adaptive_offset_q8;
    int16_t qp_offset_q8;  // from the frame's base QP, with everything counted
    uint8_t lists;         // 1, 2 or 3; 0 if intra is better
    uint8_t least_qp;      // Below this, the macroblock could exceed the standard's 3200 bits.
};

struct FrameSummary {
    static constexpr int cost_classes = 64;
    static constexpr int classes_per_octave = 3;
    static constexpr int reaches = 32;

    int qp_offset_sum_q8;
    // Macroblocks by log2 of their cost, less a sixth of their QP offset.
    int by_cost[cost_classes];
    // Inter macroblocks by how many macroblocks their vectors point right (0) and down (1).
    int by_reach[2][reaches];
};

}  // namespace warp264::encoder
