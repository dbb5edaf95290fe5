#pragma once
#include <filesystem>
#include <optional>
#include <vector>

#include "media/timeline.hpp"
#include "media/track.hpp"
#include "media/warnings.hpp"

namespace warp264::media {

// Demuxes the main video and all the audio of one local file, which cannot make it open anything else.
// Here and throughout src/media, failures throw std::runtime_error with a cause that does not name the file.
class Input {
public:
    Input(const std::filesystem::path& path, Warnings& warnings);

    [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }
    [[nodiscard]] const Tags& tags() const { return tags_; }
    [[nodiscard]] std::optional<double> seconds() const { return seconds_; }

    // The next packet, with times counted from the start of the file, or nothing at the end.
    std::optional<Packet> read();

    // The same, passing over the audio.
    std::optional<Packet> read_video();

private:
    void open(const std::filesystem::path& path);
    void choose_tracks();
    [[nodiscard]] int64_t start_time() const;
    void retime(Packet& packet);

    Warnings& warnings_;
    Handle<AVIOContext> file_;
    Handle<AVFormatContext> format_;
    std::vector<Track> tracks_;
    std::vector<int> streams_;  // FFmpeg's index of each track
    Tags tags_;
    std::optional<double> seconds_;
    Timeline timeline_;
};

}  // namespace warp264::media
