// One attempt at coding a frame, from the wavefront to its bytes.
#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "encoder/frame.hpp"
#include "encoder/schedule/board.hpp"
#include "h264/cabac.hpp"

namespace warp264::encoder {

struct ReferenceBuffers {
    h264::ReferencePicture picture;
    uint8_t* still;
    FrameId maker = FrameId::none();  // while it is on the board
    bool is_dispatched = false;
};

struct CodingBuffers {
    h264::Macroblock* macroblocks;
    h264::Levels* levels;
    h264::Side* bottoms;
    MacroblockState* parked;
    int* bin_offsets;
};

struct CodedFrame {
    std::vector<uint8_t> bytes;
    std::vector<uint8_t> reconstruction;
};

// The frame's source must outlive it. Each stage drops the buffers that it was the last to need.
struct Task {
    FrameJob job;
    h264::Grid reach;  // how many macroblocks ahead the references must be finished
    h264::SliceHeader header;
    std::vector<std::shared_ptr<ReferenceBuffers>> references;
    std::shared_ptr<ReferenceBuffers> output;
    std::shared_ptr<CodingBuffers> coding;
    std::vector<h264::SliceData> slices;
    CodedFrame result;
    std::function<void(CodedFrame&&)> on_coded;  // called from any thread, in any order
};

using TaskPointer = std::unique_ptr<Task>;

}  // namespace warp264::encoder
