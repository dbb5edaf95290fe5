#pragma once
#include <memory>
#include <vector>

#include "media/input.hpp"
#include "media/track_path.hpp"

namespace warp264::job {

// All that goes with the video: audio, subtitles, fonts and chapters. What the container cannot hold gets a warning.
class Companions {
public:
    // Packets reach `sink` under the numbers of the output's tracks, in which the video comes first.
    Companions(const media::Input& input, media::Container container, const media::Cut& cut,
               const media::PacketSink& sink, media::Warnings& warnings);

    [[nodiscard]] const std::vector<media::Track>& tracks() const { return tracks_; }
    [[nodiscard]] const std::vector<media::Chapter>& chapters() const { return chapters_; }

    void send(media::Packet packet);
    void finish();

private:
    std::vector<std::unique_ptr<media::TrackPath>> paths_;  // by the input's numbers; null where there is none
    std::vector<media::Track> tracks_;
    std::vector<media::Chapter> chapters_;
};

}  // namespace warp264::job
