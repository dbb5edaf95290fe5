#pragma once
#include <atomic>
#include <deque>

#include "media/input.hpp"

namespace warp264::media {

// The packets that a cut needs. Video starts two key frames before the cut, which also serves open GOPs and intra
// refresh. The exact edges are for the decoders' side to find.
class Excerpt {
public:
    Excerpt(Input& input, const Cut& cut);

    std::optional<Packet> read();

    // Says that no more video is needed. Any thread may call it.
    void complete_video() { video_is_complete_ = true; }

private:
    void hold(Packet video);
    [[nodiscard]] bool is_over() const;

    Input& input_;
    Cut cut_;
    bool before_start_;
    std::deque<Packet> held_;
    size_t latest_key_ = 0;  // its place in `held_`
    size_t bytes_since_key_ = 0;
    std::vector<double> reached_;  // by each track, in seconds
    std::atomic<bool> video_is_complete_ = false;
};

}  // namespace warp264::media
