#pragma once
#include <cstdint>

#include "media/track.hpp"

namespace warp264::media {

// How much of a file will be left for the video, once the other tracks and the container have taken theirs.
class SizeForecast {
public:
    explicit SizeForecast(Container container) : container_(container) {}

    void add(const Track& track);
    void add(const Packet& packet);
    void add_video_frames(int64_t frames);

    // What the other tracks hold. This is exact, and the container's share is an estimate.
    [[nodiscard]] int64_t payload_bytes() const { return payload_bytes_; }

    // Negative if there is no room.
    [[nodiscard]] double room_for_video(double file_bytes) const;

private:
    Container container_;
    int64_t payload_bytes_ = 0;
    int64_t tracks_ = 1;
    int64_t packets_ = 0;
    int64_t frames_ = 0;
};

}  // namespace warp264::media
