#include "media/muxer.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "media/ffmpeg.hpp"
#include "media/side_data.hpp"

namespace warp264::media {
namespace {

constexpr size_t most_early_bytes = size_t{256} << 20;

// Sound arrives ahead of its video by all the frames that the decoders and the encoder hold, however long those last,
// and FFmpeg waits only so long for a track. So it gets no sound that is further ahead than half of that, unless the
// video seems to have ended.
constexpr int seconds_to_wait_for_a_track = 100;
constexpr size_t most_held_bytes = size_t{64} << 20;

size_t bytes_of(const AVPacket& data) { return sizeof(AVPacket) + data.size; }

void set_tags(AVDictionary*& dictionary, const Tags& tags) {
    for (const auto& [key, value] : tags) check(av_dict_set(&dictionary, key.c_str(), value.c_str(), 0), "write a tag");
}

// A bare stream has no header, so each key frame must bring the parameter sets. FFmpeg sees to that only for video
// that comes in MP4's form.
void prepend_parameter_sets(Handle<AVPacket>& data, const AVCodecParameters& codec) {
    if ((data->flags & AV_PKT_FLAG_KEY) == 0 || codec.extradata_size == 0 || codec.extradata[0] != 0) return;
    std::vector<uint8_t> bytes(codec.extradata, codec.extradata + codec.extradata_size);
    bytes.insert(bytes.end(), data->data, data->data + data->size);
    auto whole = make_packet(bytes);
    check(av_packet_copy_props(whole.get(), data.get()), "write it");
    data = std::move(whole);
}

}  // namespace

Muxer::Muxer(const std::filesystem::path& path, Container container, std::stop_token stop, bool fragmented)
    : container_(container), file_(path, ByteStream::Direction::out, std::move(stop), fragmented) {
    open(path, muxer_name(container));
    // With delay_moov, fragments get edit lists, and so stay in sync.
    const char* layout = file_.is_seekable() ? "faststart" : "frag_keyframe+delay_moov+default_base_moof+skip_trailer";
    if (container == Container::mp4) check(av_opt_set(format_->priv_data, "movflags", layout, 0), "start the file");
    if (container == Container::mp4 && fragmented)
        check(av_opt_set_int(format_->priv_data, "frag_duration", AV_TIME_BASE, 0), "start the file");
}

Muxer::Muxer(const std::filesystem::path& path, const char* format_name)
    : container_(Container::mkv), file_(path, ByteStream::Direction::out, {}) {
    open(path, format_name);
}

void Muxer::open(const std::filesystem::path& path, const char* format_name) {
    capture_log();
    AVFormatContext* format = nullptr;
    // The MP4 muxer opens the file again by this URL to move the index. No part of the name is taken for a protocol.
    const std::string url = "file:" + path.string();
    check(avformat_alloc_output_context2(&format, nullptr, format_name, url.c_str()), "start the file");
    format_.reset(format);
    format->pb = file_.context();
    format->max_interleave_delta = int64_t{seconds_to_wait_for_a_track} * AV_TIME_BASE;
    format->flags |= AVFMT_FLAG_BITEXACT;  // no random identifiers, so that equal jobs give equal files
    format->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;  // for the boxes of 360-degree video and Dolby Vision
}

void Muxer::add_stream(const Track& track, double origin) {
    AVStream& stream = *allocated(avformat_new_stream(format_.get(), nullptr));
    AVCodecParameters& codec = *stream.codecpar;
    check(avcodec_parameters_copy(&codec, track.parameters.get()), "add a track");
    // The input container's code may mean nothing in this one. Apple's players need HEVC to keep this one.
    if (container_ != Container::mp4 || codec.codec_tag != MKTAG('h', 'v', 'c', '1')) codec.codec_tag = 0;
    if (is_positive(to_av(track.pixel_aspect))) codec.sample_aspect_ratio = to_av(track.pixel_aspect);
    stream.sample_aspect_ratio = codec.sample_aspect_ratio;
    stream.time_base = to_av(track.time_base);
    stream.disposition = track.disposition;
    if (track.constant_frame_rate) stream.avg_frame_rate = to_av(track.frame_rate);
    set_side_data(stream, track.side_data);
    set_tags(stream.metadata, track.tags);
    const int64_t origin_ticks = track.kind == Track::Kind::attachment ? 0 : to_ticks(origin, track.time_base);
    lanes_.push_back({track.time_base, origin_ticks, track.kind == Track::Kind::subtitles, std::nullopt});
}

void Muxer::add_chapter(const Chapter& chapter, double origin) {
    auto* added = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    int count = static_cast<int>(format_->nb_chapters);
    const int status = av_dynarray_add_nofree(static_cast<void*>(&format_->chapters), &count, added);
    if (status < 0) av_free(added);
    check(status, "add a chapter");
    added->id = format_->nb_chapters = count;
    added->time_base = to_av(milliseconds);
    added->start = to_ticks(std::max(chapter.start - origin, 0.0), milliseconds);
    added->end = std::max(to_ticks(chapter.end - origin, milliseconds), added->start);
    set_tags(added->metadata, chapter.tags);
}

void Muxer::start(const Header& header) {
    set_tags(format_->metadata, header.tags);
    for (const Track& track : header.tracks) add_stream(track, header.origin);
    for (const Chapter& chapter : header.chapters) add_chapter(chapter, header.origin);
    check(avformat_write_header(format_.get(), nullptr), "write it");
    for (Packet& packet : std::exchange(early_, {})) write(std::move(packet));
}

void Muxer::retime(AVPacket& data, Lane& lane) const {
    data.pts -= lane.origin;
    data.dts -= lane.origin;
    if (lane.is_sparse && data.pts < 0) {
        data.duration = std::max<int64_t>(data.duration + data.pts, 0);
        data.pts = data.dts = 0;
    }
    av_packet_rescale_ts(&data, to_av(lane.time_base), format_->streams[data.stream_index]->time_base);
    // FFmpeg gives up on the file if these do not rise.
    const int least_step = lane.is_sparse && container_ != Container::mp4 ? 0 : 1;
    if (lane.previous_dts) data.dts = std::max(data.dts, *lane.previous_dts + least_step);
    data.pts = std::max(data.pts, data.dts);
    lane.previous_dts = data.dts;
}

void Muxer::write(Packet packet) {
    if (lanes_.empty()) {
        early_bytes_ += bytes_of(*packet.data);
        if (early_bytes_ > most_early_bytes) throw std::runtime_error("too much sound comes before the first picture");
        early_.push_back(std::move(packet));
        return;
    }
    const AVStream& stream = *format_->streams[packet.track];
    if (container_ == Container::h264) prepend_parameter_sets(packet.data, *stream.codecpar);
    AVPacket& data = *packet.data;
    data.stream_index = stream.index;
    retime(data, lanes_[packet.track]);
    const double decoding_time = to_seconds(data.dts, from_av(stream.time_base));
    if (packet.track == video_track) {
        video_decoding_time_ = decoding_time;
        seconds_ = std::max(seconds_, to_seconds(data.pts + data.duration, from_av(stream.time_base)));
        video_start_ = std::min(video_start_, to_seconds(data.pts, from_av(stream.time_base)));
        video_bytes_ += data.size;
        if (container_ == Container::mp4 && file_.is_seekable())
            packet.data = mp4_length_.exchange(std::move(packet.data));
        pass_on(packet.data);
    } else {
        held_bytes_ += bytes_of(data);
        held_.emplace(decoding_time, std::move(packet.data));
    }
    release_until(video_decoding_time_ + seconds_to_wait_for_a_track / 2.0);
}

void Muxer::release_until(double seconds) {
    while (!held_.empty() && (held_.begin()->first <= seconds || held_bytes_ > most_held_bytes)) {
        const auto first = held_.extract(held_.begin());
        held_bytes_ -= bytes_of(*first.mapped());
        pass_on(first.mapped());
    }
}

void Muxer::pass_on(const Handle<AVPacket>& data) {
    if (data) check(av_interleaved_write_frame(format_.get(), data.get()), "write it");
}

void Muxer::finish() {
    pass_on(mp4_length_.take_last());
    release_until(Cut::never);
    check(av_write_trailer(format_.get()), "write it");
    avio_flush(file_.context());
    check(file_.context()->error, "write it");
}

int64_t Muxer::bytes() const { return file_.is_seekable() ? avio_size(file_.context()) : avio_tell(file_.context()); }

}  // namespace warp264::media
