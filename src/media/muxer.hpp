#pragma once
#include <filesystem>
#include <map>
#include <vector>

#include "media/byte_stream.hpp"
#include "media/mp4_length.hpp"
#include "media/track.hpp"

namespace warp264::media {

struct Header {
    std::vector<Track> tracks;
    Tags tags;
    std::vector<Chapter> chapters;
    double origin = 0;  // The time of the input that becomes zero.
};

// Writes a file that exists, or standard output. An MP4 has its index first in a file, and is fragmented in a pipe.
class Muxer {
public:
    // A `fragmented` file is written like a pipe, and an MP4's fragments then last about a second at most.
    Muxer(const std::filesystem::path& path, Container container, std::stop_token stop, bool fragmented = false);

    // For a file of subtitles alone, in one of FFmpeg's formats.
    Muxer(const std::filesystem::path& path, const char* format_name);

    // The video's format is known only once it decodes, so other tracks' packets may come before this.
    void start(const Header& header);

    // Times are those of the input, in the time base of the packet's track.
    void write(Packet packet);

    // Completes the file and hands all of it to the system.
    void finish();

    // Where the video written so far ends.
    [[nodiscard]] double seconds() const { return seconds_; }

    // The same from its first frame, which may come after the sound begins.
    [[nodiscard]] double video_length() const { return seconds_ - video_start_; }

    [[nodiscard]] int64_t video_bytes() const { return video_bytes_; }

    // Known after `finish`.
    [[nodiscard]] int64_t bytes() const;

private:
    struct Lane {
        Ratio time_base;
        int64_t origin = 0;
        bool is_sparse = false;
        std::optional<int64_t> previous_dts;  // in the stream's time base
    };

    void open(const std::filesystem::path& path, const char* format_name);
    void add_stream(const Track& track, double origin);
    void add_chapter(const Chapter& chapter, double origin);
    void retime(AVPacket& data, Lane& lane) const;
    void pass_on(const Handle<AVPacket>& data);
    void release_until(double seconds);

    Container container_;
    ByteStream file_;
    Handle<AVFormatContext> format_;
    std::vector<Lane> lanes_;
    std::vector<Packet> early_;
    size_t early_bytes_ = 0;
    std::multimap<double, Handle<AVPacket>> held_;  // of the other tracks, by time
    size_t held_bytes_ = 0;
    double video_decoding_time_ = 0;
    Mp4Length mp4_length_;
    int64_t video_bytes_ = 0;
    double video_start_ = Cut::never;
    double seconds_ = 0;
};

}  // namespace warp264::media
