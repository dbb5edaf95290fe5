#pragma once
#include <cstdint>
#include <vector>

#include "encoder/frame.hpp"

namespace warp264::encoder {

// Arranges frames in pyramids, and keeps the decoder's picture buffer within its size.
class GopPlanner {
public:
    GopPlanner(int b_frames, int references_per_list);

    [[nodiscard]] int reorder_depth() const { return reorder_depth_; }
    [[nodiscard]] int buffered_frames() const { return buffered_frames_; }

    // Plans the next frame as an IDR picture.
    FramePlan plan_keyframe();

    // Plans the next `length` frames, the last of them a P-frame, and returns them in coding order.
    std::vector<FramePlan> plan_pyramid(int length);

private:
    struct Stored {
        int64_t number;
        int frame_number;
        int depth;
        bool usable;
    };

    void choose_references(FramePlan& plan) const;
    void mark(FramePlan& plan, const std::vector<int64_t>& still_needed);
    [[nodiscard]] int occupancy() const;
    void advance(const FramePlan& plan);

    int references_per_list_;
    int reorder_depth_ = 0;
    int buffered_frames_;
    std::vector<Stored> stored_;    // marked as references, the oldest first
    std::vector<int64_t> unshown_;  // decoded, and waiting for their time
    int64_t coded_ = 0;
    int64_t keyframe_ = 0;
    int keyframes_ = 0;
    int frame_number_ = 0;
};

}  // namespace warp264::encoder
