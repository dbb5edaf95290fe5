// What a preset and a tune mean.
#pragma once
#include "encoder/settings.hpp"
#include "h264/macroblock.hpp"

namespace warp264::encoder {

// For the macroblocks of one type of slice.
struct ModeEffort {
    int search_rounds;          // steps of half a sample, at most
    int sure_skip_bits;         // A skip that costs less than this many bits is taken at once.
    int skip_margin_q8;         // A skip is taken unless the lookahead's motion leaves under this share of its SATD.
    int split_bits;             // Quadrants are searched if the whole macroblock's SATD is worth this many bits.
    int halves_bits;            // Halves are searched unless quadrants cost this many bits more than the whole.
    int full_trials;            // How many shapes are coded in full, at most,
    int trial_margin_q8;        // among those whose SATD is within this factor of the best.
    bool inter_4x4;             // the 4x4 transform in inter macroblocks
    int intra_bits;             // What intra is taken to cost beyond its SATD.
    int intra_margin_q8;        // Intra is tried if its estimated SATD is within this factor of the best,
    int intra_16x16_margin_q8;  // and then if the real SATD of 16x16 is within this one.
    int intra_8x8_margin_q8;    // Intra 8x8 is tried where 16x16 is within this factor of the best,
    int intra_4x4_bits;         // and 4x4 where 8x8 is the best and costs this many bits.
    int texture_weight_q4;      // the price of losing or adding texture
    int chroma_qp_offset;
};

struct Effort {
    int references;     // at most, in each list
    int filter_radius;  // of the temporal filter, in frames; 0 for none
    int filter_strength_q8;
    bool keeps_grain;
    int adaptive_qp_q8;   // how far QP rises each time that a block's variance doubles
    ModeEffort modes[3];  // by h264::SliceType
};

Effort effort_for(Preset preset, Tune tune);

}  // namespace warp264::encoder
