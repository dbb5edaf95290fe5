#include "media/clip.hpp"

#include "media/input.hpp"
#include "media/video_source.hpp"

namespace warp264::media {

Clip read_clip(const std::filesystem::path& path, size_t max_frames) {
    Warnings warnings;
    Input input(path, warnings);
    const auto cpu = compute::open_cpu(1);
    const auto packets = [&] { return input.read_video(); };
    VideoSource source(input.tracks()[video_track], packets, *cpu, {}, warnings);
    Clip clip{source.format(), {}};
    while (clip.frames.size() < max_frames) {
        auto frame = source.next();
        if (!frame) break;
        clip.frames.push_back(copy_to_host(*frame, clip.format));
    }
    return clip;
}

}  // namespace warp264::media
