#pragma once
#include <deque>
#include <optional>
#include <span>

#include "encoder/rate/average_rate.hpp"
#include "encoder/rate/clip_rate.hpp"
#include "encoder/rate/decoder_buffer.hpp"
#include "encoder/rate/live_rate.hpp"

namespace warp264::encoder {

// Gives each frame a base QP. Hundreds of frames are coded at once, so it steers by predicted sizes, and asks for
// real ones at times that depend on the frames alone. In all calls, `next` is the first frame without a QP.
class RateControl {
public:
    RateControl(const Settings& settings, const h264::Sequence& sequence);

    // Whether another size must be reported before `choose`.
    [[nodiscard]] bool needs_a_size(const Frame& next) const;
    [[nodiscard]] bool knows_all_sizes() const { return unknown_.empty(); }

    int choose(const Frame& next);

    // Both take the size of the oldest frame of unknown size.
    void report(double bits, double filler_bits);
    // That frame did not fit the decoder's buffer, and will be chosen for again, as will all after it.
    void reject(double bits);

    // The base QP for a trial run of the first frames, or nothing if they need none, or no more.
    [[nodiscard]] std::optional<int> rehearsal_qp_q8(const Frame& first, std::span<const FrameOutlook> frames) const;
    void report_rehearsal(std::span<const FrameOutlook> frames, int base_qp_q8, std::span<const double> bits);

    [[nodiscard]] std::shared_ptr<const Survey> survey() const { return average_ ? average_->survey() : nullptr; }

private:
    struct Unknown {
        FrameOutlook frame;
        int base_qp_q8;
        int wanted_qp_q8;  // before the buffer had its say
        double typical_bits;
    };
    struct Rejection {
        int64_t coding_number = -1;
        int base_qp_q8 = 0;
        double bits = 0;
        int count = 0;
    };

    [[nodiscard]] FrameOutlook outlook(const Frame& next, size_t offset) const;
    [[nodiscard]] double predicted_bits(const Unknown& unknown) const;
    [[nodiscard]] Commitments commitments() const;
    [[nodiscard]] int wanted_qp_q8(const Frame& next) const;
    [[nodiscard]] DecoderBuffer buffer_before_next(double caution) const;
    [[nodiscard]] bool fits(DecoderBuffer buffer, const Frame& next, int qp_q8, double caution, double later_caution,
                            double extra_bits = 0) const;
    [[nodiscard]] int limit_filler(const DecoderBuffer& buffer, const Frame& next, int qp_q8) const;
    [[nodiscard]] int after_rejection(const Frame& next, int qp_q8) const;
    void commit(const Unknown& unknown);
    [[nodiscard]] bool needs_a_size_live(const Frame& next) const;
    int choose_live(const Frame& next);

    int crf_qp_q8_;
    bool dithers_crf_;
    bool constant_bitrate_;
    bool has_survey_;
    std::optional<AverageRate> average_;
    std::optional<LiveRate> live_;  // in its place under a bounded delay; after the frames of known size
    size_t live_lag_ = 0;
    std::optional<ClipRate> clip_;  // in its place if the whole clip is rehearsed
    SizeModel model_;
    DecoderBuffer buffer_;  // after the frames of known size
    std::deque<Unknown> unknown_;
    Workload unknown_work_;
    int64_t reported_ = 0;
    int reported_wanted_qp_q8_ = least_base_qp_q8;
    Rejection rejection_;
    int rehearsals_ = 0;
    int rehearsed_qp_q8_ = 0;
};

}  // namespace warp264::encoder
