#pragma once
#include <memory>
#include <span>
#include <vector>

#include "encoder/rate/size_model.hpp"

namespace warp264::encoder {

struct Survey {
    std::vector<FrameOutlook> frames;  // in coding order, weighted by their real sizes
};

// Frames that have a QP and no size yet.
struct Commitments {
    Workload work;
    double bits = 0;
};

// Finds the one base QP that would meet the average bitrate if it held from now on.
class AverageRate {
public:
    explicit AverageRate(const Settings& settings);

    [[nodiscard]] int base_qp_q8(const Frame& next, const SizeModel& model, const Commitments& unknown) const;

    // Whether the frames from `next` on have enough bits to make up for errors in those of unknown size, or those
    // errors would not show in the total.
    [[nodiscard]] bool can_make_up_for(const Commitments& unknown, const Frame& next, double model_error) const;

    [[nodiscard]] double fair_bits(const FrameOutlook& frame) const { return bitrate_ * frame.seconds; }

    // A frame as the survey saw it; unchanged without one.
    [[nodiscard]] FrameOutlook surveyed(int64_t coding_number, const FrameOutlook& frame) const;

    void report(const FrameOutlook& frame, double weight, double bits_with_filler);

    [[nodiscard]] std::shared_ptr<const Survey> survey() const { return new_survey_; }

private:
    [[nodiscard]] double frames_beyond_sight(const Frame& next) const;
    [[nodiscard]] double budget(double seconds, const Commitments& unknown) const;

    double bitrate_;
    double frame_seconds_;
    int64_t expected_frames_;
    double horizon_frames_;
    std::shared_ptr<const Survey> old_survey_;
    std::shared_ptr<Survey> new_survey_;
    Workload unreported_;  // of the old survey
    Workload history_;
    double surplus_bits_ = 0;
};

}  // namespace warp264::encoder
