#pragma once
#include "encoder/settings.hpp"

namespace warp264::encoder {

// What a preset and a tune mean to the kernels.
struct Effort {
    int references;        // at most, in each list
    int search_rounds;     // of each step size
    int sure_skip_bits;    // A skip that costs less than this many bits is taken at once.
    int skip_margin_q8;    // A skip is taken unless the lookahead's motion leaves under this share of its SATD.
    int split_bits;        // Partitions are searched if the whole macroblock's SATD is worth this many bits.
    int halves_bits;       // Halves are searched unless quadrants cost this many bits more than the whole.
    int full_trials;       // How many shapes are coded in full, at most,
    int trial_margin_q8;   // among those whose SATD is within this factor of the best.
    int intra_margin_q8;   // Intra is tried if its estimated SATD is within this factor of the best.
    bool inter_4x4;        // the 4x4 transform in inter macroblocks
    int intra_4x4_bits;    // Intra 4x4 is tried where 8x8 is the best so far and costs this many bits.
    int filter_radius;     // of the temporal filter, in frames; 0 for none
    int filter_strength_q8;
    int adaptive_qp_q8;    // how far QP rises each time that a block's variance doubles
    int texture_weight_q4; // the price of losing or adding texture
    int chroma_qp_offset;
};

Effort effort_for(Preset preset, Tune tune);

}  // namespace warp264::encoder
