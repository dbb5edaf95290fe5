#include "encoder/rate/size_model.hpp"

#include <cmath>

#include "encoder/tuning.hpp"

namespace warp264::encoder {
namespace {

using h264::SliceType;

constexpr SliceType slice_types[] = {SliceType::p, SliceType::b, SliceType::i};

// A macroblock whose SATD is r quantiser steps takes scale * log2(1 + (r / knee)^power) bits for its residual, and
// header * r / (r + header_knee) for the rest. Fitted for P, B and I slices.
struct Curve {
    double scale, knee, power, header, header_knee;
};
constexpr Curve curves[] = {{190, 400, 1.7, 19, 30}, {245, 500, 1.8, 10, 100}, {187, 400, 1.7, 18, 10}};
constexpr double least_bits = 0.03;

// The curves by log2(r), which the search for a QP reads thousands of times.
class CurveTable {
public:
    CurveTable() {
        for (size_t type = 0; type < bits_.size(); ++type)
            for (int i = 0; i < size; ++i) {
                const auto [scale, knee, power, header, header_knee] = curves[type];
                const double steps = std::exp2(least_octave + double(i) / per_octave);
                bits_[type][i] = scale * std::log2(1 + std::pow(steps / knee, power)) +
                                 header * steps / (steps + header_knee) + least_bits;
            }
    }

    [[nodiscard]] double bits(SliceType type, double octave) const {
        const double place = std::clamp((octave - least_octave) * per_octave, 0.0, size - 2.0);
        const int whole = static_cast<int>(place);
        const auto* below = &bits_[static_cast<int>(type)][whole];
        return below[0] + (place - whole) * (below[1] - below[0]);
    }

private:
    static constexpr int least_octave = -16;
    static constexpr int per_octave = 8;
    static constexpr int size = 40 * per_octave;
    std::array<std::array<double, size>, 3> bits_{};
};

template <class Count>
double bits_of(SliceType type, const std::array<Count, FrameSummary::cost_classes>& by_cost, int base_qp_q8) {
    static const CurveTable table;
    // Beyond the standard's QPs, levels are dropped outright and sizes fall faster.
    const double qp = base_qp_q8 / 256.0;
    const double step_octave = (qp - 4 + 1.5 * std::max(qp - 52, 0.0)) / 6;
    double bits = 0;
    for (int i = 0; i < FrameSummary::cost_classes; ++i)
        if (by_cost[i] > 0)
            bits += by_cost[i] * table.bits(type, (i + 0.5) / FrameSummary::classes_per_octave - step_octave);
    return bits;
}

}  // namespace

double typical_bits(const FrameOutlook& frame, int base_qp_q8) {
    return frame.weight * bits_of(frame.type, frame.by_cost, base_qp_q8);
}

void Workload::add(const FrameOutlook& frame, double times) {
    for (int i = 0; i < FrameSummary::cost_classes; ++i)
        blocks_[static_cast<int>(frame.type)][i] += times * frame.weight * frame.by_cost[i];
    frames_ += times;
    seconds_ += times * frame.seconds;
}

void Workload::add(const Workload& other, double times) {
    for (size_t type = 0; type < blocks_.size(); ++type)
        for (int i = 0; i < FrameSummary::cost_classes; ++i) blocks_[type][i] += times * other.blocks_[type][i];
    frames_ += times * other.frames_;
    seconds_ += times * other.seconds_;
}

void Workload::scale(double factor) { add(Workload(*this), factor - 1); }

double Workload::typical_bits(SliceType type, int base_qp_q8) const {
    return bits_of(type, blocks_[static_cast<int>(type)], base_qp_q8);
}

void SizeModel::update_corrections() {
    Evidence all;
    for (const Evidence& evidence : by_type_) {
        all.actual += evidence.actual;
        all.typical += evidence.typical;
    }
    // Frames that are next to empty teach little.
    constexpr double prior_bits = 500;
    // A type that has rarely been seen lately leans on the others.
    const double borrowed = is_quick_ ? 0 : 0.03;
    std::ranges::transform(by_type_, corrections_.begin(), [&](const Evidence& own) {
        return (own.actual + borrowed * all.actual + prior_bits) / (own.typical + borrowed * all.typical + prior_bits);
    });
}

double SizeModel::bits_of_quick_inter(SliceType type, double typical_bits) const {
    const double factor = correction(type);
    // The last few frames say little of a far larger one, such as a cut, and it is costly to code it twice.
    constexpr double factor_at_cuts = 1.7;
    const double seen = by_type_[static_cast<int>(type)].typical;
    const double unlike = seen > 0 ? std::max(typical_bits - seen / 2, 0.0) : 0;
    return frame_header_bits + factor * (typical_bits - unlike) + std::max(factor, factor_at_cuts) * unlike;
}

double SizeModel::bits(const Workload& work, int base_qp_q8) const {
    double total = frame_header_bits * work.frames();
    for (const SliceType type : slice_types) total += correction(type) * work.typical_bits(type, base_qp_q8);
    return total;
}

void SizeModel::learn(SliceType type, double typical_bits, double actual_bits) {
    constexpr double memory_frames = 32;
    missed_bits_ += std::abs(actual_bits - bits(type, typical_bits)) - missed_bits_ / memory_frames;
    seen_bits_ += actual_bits - seen_bits_ / memory_frames;
    const double quickly_kept = type == SliceType::i ? 0.5 : 0.8;
    for (const SliceType other : slice_types) {
        const double kept = !is_quick_ ? 1 - 1 / memory_frames : other == type ? quickly_kept : 1;
        by_type_[static_cast<int>(other)].actual *= kept;
        by_type_[static_cast<int>(other)].typical *= kept;
    }
    // Beyond these, something happened that the next frames will not repeat, such as the refining of a still picture.
    constexpr double least_ratio = 0.15;
    constexpr double most_ratio = 4;
    by_type_[static_cast<int>(type)].actual +=
        std::clamp(variable_bits(actual_bits), least_ratio * typical_bits, most_ratio * typical_bits);
    by_type_[static_cast<int>(type)].typical += typical_bits;
    update_corrections();
}

int least_base_qp_q8_that(const std::function<bool(int)>& fits) {
    int low = least_base_qp_q8;
    int high = most_base_qp_q8;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (fits(middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int steady_base_qp_q8(const Settings& settings) {
    if (settings.qps) return 256 * settings.qps->p;
    return static_cast<int>(std::lround(256 * settings.crf)) + tuning::crf_offset_q8;
}

}  // namespace warp264::encoder
