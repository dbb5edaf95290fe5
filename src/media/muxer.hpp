#pragma once
#include <filesystem>
#include <vector>

#include "media/track.hpp"

namespace warp264::media {

// Writes an MP4, with its index first, or a Matroska file.
class Muxer {
public:
    Muxer(const std::filesystem::path& path, Container container, const Tags& tags);

    // Writes the header. The video's format is known only once it decodes, so audio packets may come before this.
    void start(const std::vector<Track>& tracks);

    // Times are in the time base of the packet's track.
    void write(Packet packet);

    // Completes and closes the file.
    void finish();

    // Where the video written so far ends.
    [[nodiscard]] double seconds() const { return seconds_; }

private:
    void add_stream(const Track& track);

    Handle<AVIOContext> file_;
    Handle<AVFormatContext> format_;
    std::vector<Ratio> time_bases_;
    std::vector<Packet> early_;
    size_t early_bytes_ = 0;
    double seconds_ = 0;
};

}  // namespace warp264::media
