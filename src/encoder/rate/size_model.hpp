// Predicts the size of frames from the lookahead's summaries.
#pragma once
#include <array>
#include <functional>

#include "encoder/frame.hpp"
#include "encoder/settings.hpp"

namespace warp264::encoder {

// Base QPs run beyond the standard's, since blocks have offsets, and since above 51 bits still get dearer.
inline constexpr int least_base_qp_q8 = 0;
inline constexpr int most_base_qp_q8 = 90 * 256;

// The macroblocks of any number of frames, by slice type and cost. Counts may be fractions.
class Workload {
public:
    void add(const FrameOutlook& frame);
    void add(const Workload& other, double weight);
    void scale(double factor);

    [[nodiscard]] double frames() const { return frames_; }

    // What frames of one type would take in typical footage.
    [[nodiscard]] double typical_bits(h264::SliceType type, int base_qp_q8) const;

private:
    std::array<std::array<double, FrameSummary::cost_classes>, 3> blocks_{};
    double frames_ = 0;
};

// Learns how far this footage is from typical.
class SizeModel {
public:
    [[nodiscard]] double bits(const Workload& work, int base_qp_q8) const;
    void learn(const FrameOutlook& frame, int base_qp_q8, double bits);

private:
    struct Evidence {
        double actual = 0;
        double typical = 0;
    };
    [[nodiscard]] double correction(h264::SliceType type) const;

    std::array<Evidence, 3> by_type_{};
};

// The least base QP for which `fits` holds, given that it holds for all above; the highest if there is none.
int least_base_qp_q8_that(const std::function<bool(int)>& fits);

int base_qp_q8_for(double crf);

double bits_per_frame(int64_t bitrate, const h264::VideoFormat& format);

}  // namespace warp264::encoder
