#pragma once
#include <algorithm>

#include "encoder/frame.hpp"
#include "encoder/settings.hpp"

namespace warp264::encoder {

// The coded picture buffer of Annex C: bits flow in steadily, and each frame's leave at once. All amounts are bits.
class DecoderBuffer {
public:
    DecoderBuffer(const Settings& settings, const h264::Sequence& sequence)
        : format_(settings.format),
          level_(sequence.level),
          constant_(settings.constant_bitrate),
          rate_(rate_for(settings)),
          size_(size_for(settings)),
          fullness_((constant_ ? 0.75 : 0.9) * size_) {}

    // It stays as full in proportion, but gains no bits.
    void retarget(const Settings& settings) {
        rate_ = rate_for(settings);
        const double size = size_for(settings);
        fullness_ *= std::min(size / size_, 1.0);
        size_ = size;
    }

    [[nodiscard]] double rate() const { return rate_; }
    [[nodiscard]] double size() const { return size_; }
    [[nodiscard]] double fullness() const { return fullness_; }
    [[nodiscard]] double latest_inflow() const { return std::min(rate_ * since_last_, size_); }
    [[nodiscard]] bool is_full() const { return fullness_ >= size_; }

    // The largest that the next frame may be, if `reserve` is to be left.
    [[nodiscard]] double room_for(const FrameOutlook& frame, double reserve) const {
        return std::min(fullness_ - reserve, level_.max_frame_bits(format_, since_last_)) - framing(frame);
    }

    // Under a constant bitrate, what must be added to the next frame lest the buffer run over.
    [[nodiscard]] double filler_for(const FrameOutlook& frame, double bits) const {
        return constant_ ? std::min(std::max(fullness_ - bits + rate_ * frame.seconds - size_, 0.0),
                                    std::max(room_for(frame, 0) - bits - 64, 0.0))
                         : 0;
    }

    void take(const FrameOutlook& frame, double bits) {
        fullness_ = std::min(fullness_ - bits - (constant_ ? 0 : framing(frame)) + rate_ * frame.seconds, size_);
        since_last_ = frame.seconds;
    }

private:
    [[nodiscard]] double rate_for(const Settings& settings) const {
        return double(
            (constant_ ? settings.bitrate : settings.max_bitrate).value_or(level_.max_bitrate(settings.profile)));
    }
    [[nodiscard]] double size_for(const Settings& settings) const {
        if (!constant_) return double(settings.buffer_bits.value_or(level_.max_buffer_bits(settings.profile)));
        const double seconds = settings.max_delay == 0 ? std::clamp(2 * settings.frame_seconds(), 0.25, 1.0) : 1;
        return settings.buffer_bits ? double(*settings.buffer_bits) : seconds * rate_;
    }

    // What a container may add to a frame: a delimiter, and the parameter sets.
    static double framing(const FrameOutlook& frame) { return frame.type == h264::SliceType::i ? 8 * 72 : 8 * 6; }

    h264::VideoFormat format_;
    h264::Level level_;
    bool constant_;
    double rate_;
    double size_;
    double fullness_;
    double since_last_ = 0;
};

}  // namespace warp264::encoder
