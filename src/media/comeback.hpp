// Damage hands a track to one decoder on the CPU. This finds where the runs can take over again. Private to src/media.
#pragma once
#include <optional>

#include "media/replay_buffer.hpp"
#include "media/seam_finder.hpp"

namespace warp264::media {

class Comeback {
public:
    // The CPU takes about as long for so many pictures as NVDEC takes to close and to open again.
    static constexpr int sound_pictures_first = 2000;

    explicit Comeback(const AVCodecParameters& codec) : seams_(codec) {}

    // For each packet of the track, once and in order.
    void follow(const AVPacket& packet);

    void note_damage();

    // For each of the CPU's pictures. If the runs can give this one, returns the packets that they start with.
    std::optional<ReplayBuffer> packets_from(const AVFrame& picture);

    // For each picture after that: whether it leads the seam, so that the CPU has given it already.
    bool was_shown(const AVFrame& picture);

private:
    struct Seam {
        int64_t time;
        ReplayBuffer packets;
        int count = 0;
    };

    SeamFinder seams_;
    std::optional<int64_t> sound_pictures_;  // since the latest damage
    std::optional<Seam> seam_;
    std::optional<int64_t> shown_until_;
};

}  // namespace warp264::media
