// A frame on its way through the encoder.
#pragma once
#include <array>
#include <memory>
#include <vector>

#include "encoder/lookahead/block_analysis.hpp"
#include "h264/headers.hpp"
#include "picture/picture.hpp"

namespace warp264::encoder {

struct SourceBuffers {
    picture::Picture picture;
    BlockAnalysis* blocks;
};

// A frame's place among the others. Frames are named by their number in display order.
struct FramePlan {
    int64_t number = 0;
    int depth = 0;              // in its pyramid; 0 for I and P
    bool is_reference = false;  // A frame may be marked as one and not be used.
    std::array<std::vector<int64_t>, 2> references;
    h264::SliceHeader header;  // without the QP

    [[nodiscard]] h264::SliceType type() const { return header.type; }
};

struct Frame {
    int64_t pts = 0;
    int64_t duration = 0;
    std::shared_ptr<SourceBuffers> source;
    FramePlan plan;
    int64_t coding_number = 0;
    int64_t dts = 0;
    FrameSummary summary{};
};

// What rate control knows of a frame before it is coded.
struct FrameOutlook {
    h264::SliceType type;
    FrameSummary summary;
};

// Whole pyramids in coding order: the unit in which frames leave the lookahead.
struct Segment {
    std::vector<Frame> frames;
    std::vector<FrameOutlook> upcoming;
    bool sees_the_end = false;  // `upcoming` holds all the frames that are left
};

}  // namespace warp264::encoder
