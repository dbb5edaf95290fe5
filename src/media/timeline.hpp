#pragma once
#include <cstdint>
#include <optional>
#include <vector>

namespace warp264::media {

// Moves a file's tracks together onto one clock that starts at zero. Times are in microseconds.
class Timeline {
public:
    Timeline() = default;

    // `may_jump` is for broadcast formats, whose clock restarts where two recordings were joined.
    Timeline(size_t tracks, int64_t start, bool may_jump);

    // What to add to the times of the track's next packet.
    int64_t offset_for(size_t track, std::optional<int64_t> dts, int64_t duration);

    // The same for a track with long pauses, which cannot tell a jump from one.
    [[nodiscard]] int64_t sparse_offset() const { return newest_offset_; }

    // The end of the latest packet so far.
    [[nodiscard]] int64_t now() const { return now_.value_or(0); }

    // Where the clock last went back, which no loss of packets explains.
    [[nodiscard]] std::optional<int64_t> latest_restart() const { return latest_restart_; }

private:
    struct Lane {
        int64_t offset = 0;
        std::optional<int64_t> end;  // of its previous packet
    };

    [[nodiscard]] bool continues(const Lane& lane, int64_t time, int64_t overlap) const;

    std::vector<Lane> lanes_;
    int64_t newest_offset_ = 0;
    std::optional<int64_t> now_;
    std::optional<int64_t> latest_restart_;
    bool may_jump_ = false;
};

}  // namespace warp264::media
