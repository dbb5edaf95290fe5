#include "media/muxer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

constexpr size_t most_early_bytes = size_t{256} << 20;

// Audio arrives ahead of its video by all that the encoder holds, which is more than FFmpeg's default of 10 s.
constexpr int64_t longest_wait_to_interleave = int64_t{60} * AV_TIME_BASE;

void set_tags(AVDictionary*& dictionary, const Tags& tags) {
    for (const auto& [key, value] : tags) check(av_dict_set(&dictionary, key.c_str(), value.c_str(), 0), "write a tag");
}

}  // namespace

Muxer::Muxer(const std::filesystem::path& path, Container container, const Tags& tags)
    : file_(open_file(path, AVIO_FLAG_WRITE)) {
    AVFormatContext* format = nullptr;
    const char* name = container == Container::mp4 ? "mp4" : "matroska";
    // The MP4 muxer opens the file again by this URL to move the index.
    check(avformat_alloc_output_context2(&format, nullptr, name, file_url(path).c_str()), "start the file");
    format_.reset(format);
    format->pb = file_.get();
    format->max_interleave_delta = longest_wait_to_interleave;
    format->flags |= AVFMT_FLAG_BITEXACT;  // no random identifiers, so that equal jobs give equal files
    if (container == Container::mp4) check(av_opt_set(format->priv_data, "movflags", "faststart", 0), "start the file");
    set_tags(format->metadata, tags);
}

void Muxer::add_stream(const Track& track) {
    AVStream& stream = *allocated(avformat_new_stream(format_.get(), nullptr));
    check(avcodec_parameters_copy(stream.codecpar, track.parameters.get()), "add a track");
    stream.codecpar->codec_tag = 0;  // The input container's code may mean nothing in this one.
    stream.time_base = to_av(track.time_base);
    stream.disposition = track.disposition;
    stream.sample_aspect_ratio = track.parameters->sample_aspect_ratio;
    if (track.constant_frame_rate) stream.avg_frame_rate = to_av(track.frame_rate);
    if (track.display_matrix) set_display_matrix(stream, *track.display_matrix);
    set_tags(stream.metadata, track.tags);
    time_bases_.push_back(track.time_base);
}

void Muxer::start(const std::vector<Track>& tracks) {
    for (const Track& track : tracks) add_stream(track);
    check(avformat_write_header(format_.get(), nullptr), "write it");
    for (Packet& packet : std::exchange(early_, {})) write(std::move(packet));
}

void Muxer::write(Packet packet) {
    AVPacket& data = *packet.data;
    if (time_bases_.empty()) {
        early_bytes_ += data.size;
        if (early_bytes_ > most_early_bytes) throw std::runtime_error("too much sound comes before the first picture");
        early_.push_back(std::move(packet));
        return;
    }
    const Ratio base = time_bases_[packet.track];
    if (packet.track == video_track) seconds_ = std::max(seconds_, to_seconds(data.pts + data.duration, base));
    data.stream_index = static_cast<int>(packet.track);
    av_packet_rescale_ts(&data, to_av(base), format_->streams[packet.track]->time_base);
    check(av_interleaved_write_frame(format_.get(), &data), "write it");
}

void Muxer::finish() {
    check(av_write_trailer(format_.get()), "write it");
    format_->pb = nullptr;
    check(avio_close(file_.release()), "write it");
}

}  // namespace warp264::media
