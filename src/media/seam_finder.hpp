// Where a second decoder can join a stream and give the very pictures of one that read it all. A key flag does not
// promise that: open GOPs and intra refresh have one too.
#pragma once
#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "media/handles.hpp"

namespace warp264::media {

// Seams are IDR pictures of H.264, IDR and CRA pictures of HEVC, and key frames of VP9 and AV1. The decoders on both
// sides know a seam's picture by its time, so a stream whose times cannot be trusted has none.
class SeamFinder {
public:
    explicit SeamFinder(const AVCodecParameters& codec);

    // Takes every packet, in order.
    bool is_seam(const AVPacket& packet);

    // The latest packet with all that a decoder needs to join there, wherever in the stream it was before.
    [[nodiscard]] Handle<AVPacket> with_preamble(const AVPacket& packet) const;

    using Unit = std::span<const uint8_t>;
    [[nodiscard]] std::vector<Unit> units_of(const AVPacket& packet) const;

private:
    bool follow_times(const AVPacket& packet);
    bool starts_afresh(const AVPacket& packet);
    bool starts_afresh(Unit unit);
    void remember(Unit parameter_set, size_t kind);
    void append(std::vector<uint8_t>& bytes, Unit unit) const;

    int codec_;
    size_t length_bytes_ = 0;  // before each NAL unit; 0 where they have start codes
    int declared_reordering_;
    int seen_reordering_ = 0;
    bool has_more_;
    bool sequence_has_ended_ = false;
    std::deque<int64_t> recent_times_;
    int64_t latest_time_ = INT64_MIN;
    std::array<std::vector<std::vector<uint8_t>>, 3> parameter_sets_;  // VPS, SPS and PPS, each with the newest last
};

}  // namespace warp264::media
