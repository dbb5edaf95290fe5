#include "encoder/rate/rate_control.hpp"

#include <algorithm>

namespace warp264::encoder {
namespace {

constexpr double longest_lag = 256;

// An error in the total is made up over this time, or over the rest of the video.
constexpr double horizon_seconds = 20;

}  // namespace

RateControl::RateControl(const Settings& settings)
    : frame_bits_(bits_per_frame(settings.bitrate.value_or(0), settings.format)),
      crf_qp_q8_(base_qp_q8_for(settings.crf)),
      expected_frames_(settings.expected_frames),
      horizon_frames_(std::max(2 * longest_lag, horizon_seconds * settings.format.frame_rate.numerator / settings.format.frame_rate.denominator)) {}

// How many frames beyond the lookahead's sight share the budget.
double RateControl::frames_beyond(const Segment& segment) const {
    if (segment.sees_the_end) return 0;
    const double seen = double(started_) + double(segment.frames.size() + segment.upcoming.size());
    // A video of unknown length is taken to be half over.
    const double left = double(expected_frames_) >= seen ? double(expected_frames_) - seen : seen;
    return std::min(left, horizon_frames_);
}

size_t RateControl::tolerated_lag(const Segment& segment) const {
    if (frame_bits_ == 0) return SIZE_MAX;
    // The frames that are left must be able to make up for the errors in those of unknown size.
    const double left = double(segment.upcoming.size()) + frames_beyond(segment);
    return static_cast<size_t>(std::min(longest_lag, 0.7 * left));
}

int RateControl::solve(const Segment& segment) const {
    Workload ahead;
    for (const Frame& frame : segment.frames) ahead.add({frame.plan.type(), frame.summary});
    for (const FrameOutlook& frame : segment.upcoming) ahead.add(frame);
    Workload usual = history_;
    usual.add(ahead, 1);
    ahead.add(usual, frames_beyond(segment) / usual.frames());

    double budget = frame_bits_ * (double(started_) + ahead.frames()) - known_bits_;
    for (const Unknown& unknown : unknown_) {
        Workload work;
        work.add(unknown.frame);
        budget -= model_.bits(work, unknown.base_qp_q8);
    }
    // What cannot be made up is written off, lest the rest of the video be ruined for it.
    budget = std::max(budget, 0.1 * frame_bits_ * ahead.frames());
    return least_base_qp_q8_that([&](int qp_q8) { return model_.bits(ahead, qp_q8) <= budget; });
}

int RateControl::choose_base_qp_q8(const Segment& segment) {
    if (frame_bits_ == 0) return crf_qp_q8_;
    const int qp_q8 = solve(segment);
    history_.scale(1 - double(segment.frames.size()) / (4 * horizon_frames_));
    for (const Frame& frame : segment.frames) {
        unknown_.push_back({{frame.plan.type(), frame.summary}, qp_q8});
        history_.add(unknown_.back().frame);
    }
    started_ += std::ssize(segment.frames);
    return qp_q8;
}

void RateControl::report(int64_t bits) {
    model_.learn(unknown_.front().frame, unknown_.front().base_qp_q8, double(bits));
    known_bits_ += double(bits);
    unknown_.pop_front();
}

std::optional<int> RateControl::rehearsal_qp_q8(const Segment& first) const {
    if (frame_bits_ == 0) return std::nullopt;
    const int qp_q8 = solve(first);
    // A short clip has no time to make up for a poor start.
    const int close_enough_q8 = first.sees_the_end ? 128 : 3 * 256;
    constexpr int most_rehearsals = 3;
    if (rehearsals_ == most_rehearsals || (rehearsals_ > 0 && std::abs(qp_q8 - rehearsed_qp_q8_) <= close_enough_q8)) return std::nullopt;
    return qp_q8;
}

void RateControl::report_rehearsal(std::span<const FrameOutlook> frames, int base_qp_q8, std::span<const int64_t> bits) {
    model_ = {};
    for (size_t i = 0; i < frames.size(); ++i) model_.learn(frames[i], base_qp_q8, double(bits[i]));
    ++rehearsals_;
    rehearsed_qp_q8_ = base_qp_q8;
}

}  // namespace warp264::encoder
