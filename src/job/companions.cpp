#include "job/companions.hpp"

#include <algorithm>

namespace warp264::job {
namespace {

using media::Container;
using media::Track;

std::unique_ptr<media::TrackPath> open_path(const Track& track, const media::Route& route) {
    if (track.kind == Track::Kind::audio) return media::open_audio(track, route);
    if (track.kind == Track::Kind::subtitles) return media::open_subtitles(track, route);
    return media::open_attachment(track, route);
}

std::vector<media::Chapter> chapters_within(std::vector<media::Chapter> chapters, const media::Cut& cut) {
    std::erase_if(chapters,
                  [&](const auto& chapter) { return chapter.end <= cut.start || cut.ends_by(chapter.start); });
    for (media::Chapter& chapter : chapters) chapter.end = std::min(chapter.end, cut.end);
    return chapters;
}

}  // namespace

Companions::Companions(const media::Input& input, Container container, const media::Cut& cut,
                       const media::PacketSink& sink, media::Warnings& warnings)
    : paths_(input.tracks().size()), chapters_(chapters_within(input.chapters(), cut)) {
    for (size_t index = media::video_track + 1; index < paths_.size(); ++index) {
        const Track& track = input.tracks()[index];
        const auto numbered = [sink, number = tracks_.size() + 1](media::Handle<AVPacket> data) {
            sink({number, std::move(data)});
        };
        paths_[index] = open_path(track, {container, cut, numbered, warnings});
        if (paths_[index])
            tracks_.push_back(paths_[index]->output());
        else
            warnings.add(track.name + " is left out: the output cannot hold it");
    }
    if (!chapters_.empty() && container != Container::mp4 && container != Container::mkv) {
        warnings.add("the chapters are left out: the output cannot hold them");
        chapters_.clear();
    }
}

void Companions::send(media::Packet packet) {
    if (const auto& path = paths_[packet.track]) path->send(std::move(packet.data));
}

void Companions::finish() {
    for (const auto& path : paths_)
        if (path) path->finish();
}

}  // namespace warp264::job
