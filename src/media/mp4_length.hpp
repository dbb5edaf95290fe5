// Readers take the length of an MP4's track from the steps between its decoding times. With B-frames those times run a
// few frames behind, so the video would seem to end before any pause among its last frames.
#pragma once
#include <cstdint>

#include "media/handles.hpp"

namespace warp264::media {

// Holds each packet of the video back until the next, so that the last can make up the difference.
class Mp4Length {
public:
    // Both give null if no packet was held.
    Handle<AVPacket> exchange(Handle<AVPacket> packet);
    Handle<AVPacket> take_last();

private:
    Handle<AVPacket> held_;
    int64_t first_dts_ = INT64_MAX;
    int64_t first_pts_ = INT64_MAX;
    int64_t end_ = INT64_MIN;
};

}  // namespace warp264::media
