#pragma once
#include <deque>
#include <map>

#include "compute/pool.hpp"
#include "encoder/effort.hpp"
#include "encoder/frame.hpp"
#include "picture/motion_search.hpp"
#include "picture/temporal_filter_kernel.hpp"

namespace warp264::encoder {

// Filters in time the frames that many others are predicted from. Their noise would cost most and serve none of them.
class AnchorFilter {
public:
    static constexpr int least_spacing = 4;  // in frames

    AnchorFilter(compute::Arena& arena, h264::Grid grid, const Effort& effort);

    // Segments must come in order. `later` are the frames after this one.
    void apply(compute::Stream& stream, Segment& segment, const std::deque<Frame>& later, int base_qp_q8);

private:
    h264::Grid grid_;
    int radius_;
    int strength_q8_;
    bool keeps_grain_;
    picture::MotionSearch search_;
    compute::Reusable<picture::TemporalFilterKernel::Job> jobs_;
    compute::Pool<picture::Picture> pictures_;
    std::map<int64_t, std::shared_ptr<SourceBuffers>> sources_;  // between calls, those just before the next segment
    int64_t last_filtered_ = -least_spacing;
};

}  // namespace warp264::encoder
