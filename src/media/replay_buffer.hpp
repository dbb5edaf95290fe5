#pragma once
#include <deque>

#include "media/handles.hpp"

namespace warp264::media {

// Keeps the packets from which a second decoder can take over from the first, with no frame lost or shown twice.
class ReplayBuffer {
public:
    // While the first decoder works: what went in, and what came out.
    void keep(Handle<AVPacket> data);
    void note(const AVFrame& picture);
    [[nodiscard]] size_t bytes() const { return bytes_; }

    // For the second: the next of the kept packets, or null, and whether a picture of its own has been shown before.
    Handle<AVPacket> take();
    bool was_shown(const AVFrame& picture);

private:
    std::deque<Handle<AVPacket>> packets_;
    size_t bytes_ = 0;
    bool starts_with_key_ = false;  // Otherwise it starts with the stream.
    int64_t shown_ = 0;             // from that start on
};

}  // namespace warp264::media
