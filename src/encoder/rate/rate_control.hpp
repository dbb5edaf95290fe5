#pragma once
#include <deque>
#include <span>

#include "encoder/rate/size_model.hpp"

namespace warp264::encoder {

// Gives each segment a base QP. Hundreds of frames are coded at once, so it steers by predicted sizes, and takes
// real ones at a lag that depends on the frames alone.
class RateControl {
public:
    explicit RateControl(const Settings& settings);

    // How many of the frames given a QP may still be of unknown size when this segment gets its own.
    [[nodiscard]] size_t tolerated_lag(const Segment& segment) const;
    [[nodiscard]] size_t lag() const { return unknown_.size(); }

    int choose_base_qp_q8(const Segment& segment);

    // Takes the size of the oldest frame whose size is unknown.
    void report(int64_t bits);

    // The base QP for a trial run of the first frames, or nothing if they need none (any more).
    [[nodiscard]] std::optional<int> rehearsal_qp_q8(const Segment& first) const;
    void report_rehearsal(std::span<const FrameOutlook> frames, int base_qp_q8, std::span<const int64_t> bits);

private:
    struct Unknown {
        FrameOutlook frame;
        int base_qp_q8;
    };

    [[nodiscard]] int solve(const Segment& segment) const;
    [[nodiscard]] double frames_beyond(const Segment& segment) const;

    double frame_bits_;  // 0 under a CRF
    int crf_qp_q8_;
    int64_t expected_frames_;
    double horizon_frames_;
    SizeModel model_;
    Workload history_;
    std::deque<Unknown> unknown_;
    int64_t started_ = 0;
    double known_bits_ = 0;
    int rehearsals_ = 0;
    int rehearsed_qp_q8_ = 0;
};

}  // namespace warp264::encoder
