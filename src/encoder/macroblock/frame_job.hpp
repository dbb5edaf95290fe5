#pragma once
#include "encoder/effort.hpp"
#include "encoder/lookahead/block_analysis.hpp"
#include "encoder/macroblock/bit_costs.hpp"
#include "h264/binarise.hpp"
#include "h264/inter_prediction.hpp"
#include "h264/intra_prediction.hpp"

namespace warp264::encoder {

struct MacroblockState;

// Everything that the wavefront needs to code one frame.
struct alignas(16) FrameJob {
    h264::Grid grid;
    h264::SliceSyntax slice;
    ModeEffort effort;
    int base_qp_q8;
    int slice_qp;
    int least_qp;
    warp::DevicePointer<const BitCosts> costs;

    h264::Plane source_luma;
    h264::Plane source_chroma;
    warp::DevicePointer<const BlockAnalysis> analysis;

    h264::ReferenceLists references;
    int distances[2][h264::max_refs];  // in frames
    warp::DevicePointer<const uint8_t> colocated_still;
    h264::Mv least_mv;
    h264::Mv most_mv;

    warp::DevicePointer<MacroblockState> parked;  // for each row, between its steps
    warp::DevicePointer<h264::Macroblock> macroblocks;
    warp::DevicePointer<h264::Levels> levels;
    warp::DevicePointer<h264::Side> bottoms;

    bool is_reference;
    h264::ReferencePicture output;  // null unless the frame is a reference or someone wants to see it
    warp::DevicePointer<uint8_t> still;

    // A frame that is shown but is no reference does not pin its rows' QPs, which its deblocking needs.
    [[nodiscard]] constexpr bool needs_whole_row_above() const { return !is_reference && output.exists(); }
};

}  // namespace warp264::encoder
