// Predicts the size of frames from the lookahead's summaries.
#pragma once
#include <algorithm>
#include <array>
#include <functional>

#include "encoder/frame.hpp"
#include "encoder/settings.hpp"

namespace warp264::encoder {

// Base QPs run beyond the standard's, since blocks have offsets, and since above 51 bits still get dearer.
inline constexpr int least_base_qp_q8 = 0;
inline constexpr int most_base_qp_q8 = 90 * 256;

// What a frame takes at any QP.
inline constexpr double frame_header_bits = 96;

// What else it would take, by its weight and by what such frames take in typical footage.
double typical_bits(const FrameOutlook& frame, int base_qp_q8);

// Of a frame's real size, the part that `typical_bits` stands for.
constexpr double variable_bits(double bits) { return std::max(bits - frame_header_bits, 8.0); }

// The macroblocks of any number of frames, by slice type and cost. Counts may be fractions.
class Workload {
public:
    void add(const FrameOutlook& frame, double times = 1);
    void add(const Workload& other, double times);
    void scale(double factor);

    [[nodiscard]] double frames() const { return frames_; }
    [[nodiscard]] double seconds() const { return seconds_; }
    [[nodiscard]] double typical_bits(h264::SliceType type, int base_qp_q8) const;

private:
    std::array<std::array<double, FrameSummary::cost_classes>, 3> blocks_{};
    double frames_ = 0;
    double seconds_ = 0;
};

// Learns how far this footage is from typical.
class SizeModel {
public:
    // For frames whose sizes are heard at once: each type learns from its own last few.
    static SizeModel quick() {
        SizeModel model;
        model.is_quick_ = true;
        return model;
    }

    [[nodiscard]] double bits(const Workload& work, int base_qp_q8) const;
    [[nodiscard]] double bits(const FrameOutlook& frame, int base_qp_q8) const {
        return bits(frame.type, typical_bits(frame, base_qp_q8));
    }
    [[nodiscard]] double bits(h264::SliceType type, double typical_bits) const {
        return is_quick_ && type != h264::SliceType::i ? bits_of_quick_inter(type, typical_bits)
                                                       : frame_header_bits + correction(type) * typical_bits;
    }

    // How far off its predictions for single frames have lately been.
    [[nodiscard]] double relative_error() const { return missed_bits_ / (seen_bits_ + 1); }

    void learn(h264::SliceType type, double typical_bits, double actual_bits);

private:
    struct Evidence {
        double actual = 0;
        double typical = 0;
    };
    [[nodiscard]] double correction(h264::SliceType type) const { return corrections_[static_cast<int>(type)]; }
    [[nodiscard]] double bits_of_quick_inter(h264::SliceType type, double typical_bits) const;
    void update_corrections();

    bool is_quick_ = false;
    std::array<Evidence, 3> by_type_{};
    std::array<double, 3> corrections_{1, 1, 1};  // Each frame's QP reads them for hundreds of others.
    double missed_bits_ = 0;
    double seen_bits_ = 0;
};

// The least base QP for which `fits` holds, given that it holds for all above; the highest if there is none.
int least_base_qp_q8_that(const std::function<bool(int)>& fits);

// Without a bitrate.
int steady_base_qp_q8(const Settings& settings);

}  // namespace warp264::encoder
