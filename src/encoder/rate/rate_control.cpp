#include "encoder/rate/rate_control.hpp"

#include <algorithm>

#include "encoder/delay_plan.hpp"

namespace warp264::encoder {
namespace {

// In frames of unknown size.
constexpr size_t longest_lag = 640;
constexpr size_t lag_near_limits = 16;
constexpr size_t least_lag = 7;

// How much larger than predicted frames may turn out: the buffer is planned for the first, and sizes are not waited
// for while it would survive the second.
constexpr double likely_excess = 1.15;
constexpr double rare_excess = 1.7;

// What a frame should leave in the buffer. Once that is eaten into, it is restored bit by bit: a frame may still take
// most of what has just flowed in, or else no QP would do and it would get the highest.
double reserve_of(const DecoderBuffer& buffer) {
    constexpr double share_of_buffer = 0.12;
    constexpr double share_of_inflow = 0.75;
    return std::min(share_of_buffer * buffer.size(), buffer.fullness() - share_of_inflow * buffer.latest_inflow());
}

}  // namespace

RateControl::RateControl(const Settings& settings, const h264::Sequence& sequence)
    : crf_qp_q8_(steady_base_qp_q8(settings)),
      dithers_crf_(settings.dithers_crf),
      constant_bitrate_(settings.constant_bitrate),
      has_survey_(settings.survey != nullptr),
      buffer_(settings, sequence) {
    if (const auto delay = DelayPlan::of(settings)) {
        live_.emplace(settings, buffer_);
        live_lag_ = delay->overlap();
        model_ = SizeModel::quick();
    } else if (settings.rehearses_whole_clip) {
        clip_.emplace(double(*settings.bitrate));
    } else if (settings.bitrate) {
        average_.emplace(settings);
    }
}

FrameOutlook RateControl::outlook(const Frame& next, size_t offset) const {
    const FrameOutlook& frame = next.outlooks()[offset];
    return average_ ? average_->surveyed(next.coding_number + int64_t(offset), frame) : frame;
}

double RateControl::predicted_bits(const Unknown& unknown) const {
    return model_.bits(unknown.frame.type, unknown.typical_bits);
}

Commitments RateControl::commitments() const {
    Commitments commitments{unknown_work_};
    DecoderBuffer buffer = buffer_;
    for (const Unknown& unknown : unknown_) {
        double bits = predicted_bits(unknown);
        if (constant_bitrate_) buffer.take(unknown.frame, bits += buffer.filler_for(unknown.frame, bits));
        commitments.bits += bits;
    }
    return commitments;
}

int RateControl::wanted_qp_q8(const Frame& next) const {
    if (clip_) return clip_->base_qp_q8(next.coding_number);
    if (average_) return average_->base_qp_q8(next, model_, commitments());
    constexpr int golden_q8 = 159;  // Its multiples lie evenly, also those of every second or eighth frame.
    return crf_qp_q8_ + (dithers_crf_ ? int((next.coding_number * golden_q8 + 128) % 256) - 128 : 0);
}

DecoderBuffer RateControl::buffer_before_next(double caution) const {
    DecoderBuffer buffer = buffer_;
    for (const Unknown& unknown : unknown_) buffer.take(unknown.frame, caution * predicted_bits(unknown));
    return buffer;
}

bool RateControl::fits(DecoderBuffer buffer, const Frame& next, int qp_q8, double caution, double later_caution,
                       double extra_bits) const {
    // What comes after the buffer has filled again does not depend on the next frame.
    for (size_t offset = 0; offset < next.outlooks().size() && (offset == 0 || !buffer.is_full()); ++offset) {
        const FrameOutlook frame = outlook(next, offset);
        double bits = model_.bits(frame, qp_q8) + (offset == 0 ? extra_bits : 0);
        if (next.coding_number + int64_t(offset) == rejection_.coding_number)
            bits = std::max(bits,
                            rejection_.bits * typical_bits(frame, qp_q8) / typical_bits(frame, rejection_.base_qp_q8));
        bits *= offset == 0 ? caution : later_caution;
        if (bits > buffer.room_for(frame, reserve_of(buffer))) return false;
        buffer.take(frame, bits);
    }
    return true;
}

bool RateControl::needs_a_size_live(const Frame& next) const {
    if (unknown_.empty()) return false;
    // Until the model has learnt the footage, few frames are staked on it.
    const size_t lag = std::min(live_lag_, least_lag + reported_);
    return unknown_.size() > lag || next.new_rates || reported_ == rejection_.coding_number ||
           !fits(buffer_before_next(rare_excess), next, unknown_.back().base_qp_q8, 1, 1);
}

bool RateControl::needs_a_size(const Frame& next) const {
    if (live_) return needs_a_size_live(next);
    if (unknown_.size() > longest_lag || (clip_ && clip_->needs_a_size(next.coding_number))) return true;
    if (average_ && unknown_.size() > least_lag &&
        !average_->can_make_up_for(commitments(), next, model_.relative_error()))
        return true;
    if (unknown_.empty() || (unknown_.size() <= lag_near_limits && reported_ > rejection_.coding_number)) return false;
    const int latest_qp_q8 = unknown_.back().base_qp_q8;
    return constant_bitrate_ || reported_ == rejection_.coding_number ||
           !fits(buffer_before_next(rare_excess), next, average_ || clip_ ? latest_qp_q8 : crf_qp_q8_, rare_excess,
                 rare_excess);
}

// Bits that would go to filler are better spent on the pictures.
int RateControl::limit_filler(const DecoderBuffer& buffer, const Frame& next, int qp_q8) const {
    const int first_with_filler = least_base_qp_q8_that([&](int tried_q8) {
        DecoderBuffer after = buffer;
        constexpr size_t pyramid = max_b_frames + 1;
        for (size_t offset = 0; offset < std::min(pyramid, next.outlooks().size()); ++offset)
            after.take(outlook(next, offset), model_.bits(outlook(next, offset), tried_q8));
        return after.is_full();
    });
    constexpr int largest_drop_q8 = 4 * 256;
    return std::clamp(first_with_filler, std::max(qp_q8 - largest_drop_q8, least_base_qp_q8), qp_q8);
}

int RateControl::after_rejection(const Frame& next, int qp_q8) const {
    if (next.coding_number != rejection_.coding_number) return qp_q8;
    return std::clamp(rejection_.base_qp_q8 + (128 << std::min(rejection_.count, 8)), qp_q8, most_base_qp_q8);
}

void RateControl::commit(const Unknown& unknown) {
    unknown_.push_back(unknown);
    unknown_work_.add(unknown.frame);
}

int RateControl::choose_live(const Frame& next) {
    if (next.new_rates) {
        buffer_.retarget(*next.new_rates);
        live_->retarget(*next.new_rates, buffer_);
    }
    LiveRate live = *live_;
    for (const Unknown& unknown : unknown_) live.take(unknown.frame, unknown.base_qp_q8, predicted_bits(unknown));
    const FrameOutlook& frame = next.outlooks().front();
    const int wanted_q8 = live.base_qp_q8(next, model_, buffer_before_next(1));
    int qp_q8 = after_rejection(next, wanted_q8);
    const DecoderBuffer buffer = buffer_before_next(likely_excess);
    const auto is_safe = [&](int tried_q8) {
        return fits(buffer, next, tried_q8, likely_excess, 1, live.refining_bits(frame, tried_q8));
    };
    if (!is_safe(qp_q8)) qp_q8 = std::max(qp_q8, least_base_qp_q8_that(is_safe));
    commit({frame, qp_q8, wanted_q8, typical_bits(frame, qp_q8) + live.refining_bits(frame, qp_q8)});
    return qp_q8;
}

int RateControl::choose(const Frame& next) {
    if (live_) return choose_live(next);
    // A lower QP makes a frame refine all that it inherits, at a cost that no prediction sees, so it comes slowly.
    constexpr int steepest_fall_q8 = 48;
    const int before_q8 = unknown_.empty() ? reported_wanted_qp_q8_ : unknown_.back().wanted_qp_q8;
    const bool inherits_little =
        average_ && model_.bits(outlook(next, 0), before_q8) > 3 * average_->fair_bits(outlook(next, 0));
    const bool is_free = !average_ || constant_bitrate_ || next.plan.type() == h264::SliceType::i || inherits_little;
    const int wanted_q8 = std::max(wanted_qp_q8(next), is_free ? least_base_qp_q8 : before_q8 - steepest_fall_q8);
    int qp_q8 = wanted_q8;
    if (constant_bitrate_) qp_q8 = limit_filler(buffer_before_next(1), next, qp_q8);
    qp_q8 = after_rejection(next, qp_q8);
    const DecoderBuffer buffer = buffer_before_next(likely_excess);
    const auto is_safe = [&](int tried_q8) { return fits(buffer, next, tried_q8, likely_excess, 1); };
    if (!is_safe(qp_q8)) qp_q8 = std::max(qp_q8, least_base_qp_q8_that(is_safe));
    const FrameOutlook frame = outlook(next, 0);
    commit({frame, qp_q8, wanted_q8, typical_bits(frame, qp_q8)});
    return qp_q8;
}

void RateControl::report(double bits, double filler_bits) {
    const Unknown& oldest = unknown_.front();
    model_.learn(oldest.frame.type, oldest.typical_bits, bits);
    buffer_.take(oldest.frame, bits + filler_bits);
    if (average_)
        average_->report(oldest.frame, oldest.frame.weight * variable_bits(bits) / oldest.typical_bits,
                         bits + filler_bits);
    if (clip_) clip_->report(bits + filler_bits);
    if (live_) live_->take(oldest.frame, oldest.base_qp_q8, bits + filler_bits);
    reported_wanted_qp_q8_ = oldest.wanted_qp_q8;
    unknown_work_.add(oldest.frame, -1);
    unknown_.pop_front();
    ++reported_;
}

void RateControl::reject(double bits) {
    const Unknown& oldest = unknown_.front();
    model_.learn(oldest.frame.type, oldest.typical_bits, bits);
    rejection_ = {reported_, oldest.base_qp_q8, bits, reported_ == rejection_.coding_number ? rejection_.count + 1 : 1};
    unknown_.clear();
    unknown_work_ = {};
}

std::optional<int> RateControl::rehearsal_qp_q8(const Frame& first, std::span<const FrameOutlook> frames) const {
    if (clip_) return clip_->rehearsal_qp_q8(frames);
    if (!average_ || has_survey_) return std::nullopt;
    const int qp_q8 = wanted_qp_q8(first);
    // A short clip has no time to make up for a poor start.
    const int close_enough_q8 = first.sight->reaches_the_end ? 256 : 4 * 256;
    constexpr int most_rehearsals = 3;
    if (rehearsals_ == most_rehearsals || (rehearsals_ > 0 && std::abs(qp_q8 - rehearsed_qp_q8_) <= close_enough_q8))
        return std::nullopt;
    return qp_q8;
}

void RateControl::report_rehearsal(std::span<const FrameOutlook> frames, int base_qp_q8, std::span<const double> bits) {
    if (clip_) clip_->report_rehearsal(frames, base_qp_q8, bits);
    model_ = {};
    for (size_t i = 0; i < bits.size(); ++i) model_.learn(frames[i].type, typical_bits(frames[i], base_qp_q8), bits[i]);
    ++rehearsals_;
    rehearsed_qp_q8_ = base_qp_q8;
}

}  // namespace warp264::encoder
