#include "media/input.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

constexpr double longest_reordering = 5;  // seconds

bool is_broadcast(const AVFormatContext& format) { return (format.iformat->flags & AVFMT_TS_DISCONT) != 0; }

std::span<AVStream*> streams_of(const AVFormatContext& format) { return {format.streams, format.nb_streams}; }

// Only these are carried over: the others describe the old encoding, or may say where the video was shot.
Tags kept_tags(const AVDictionary* all) {
    Tags tags;
    for (const char* key : {"title", "language", "creation_time"})
        if (const auto* entry = av_dict_get(all, key, nullptr, 0)) tags[key] = entry->value;
    return tags;
}

Track describe(const AVStream& stream) {
    auto parameters = own(avcodec_parameters_alloc());
    check(avcodec_parameters_copy(parameters.get(), stream.codecpar), "describe a track");
    Track track;
    track.parameters = std::move(parameters);
    track.time_base = from_av(stream.time_base);
    track.tags = kept_tags(stream.metadata);
    track.disposition = stream.disposition;
    return track;
}

Track describe_video(AVFormatContext& format, AVStream& stream) {
    Track track = describe(stream);
    track.pixel_aspect = from_av(stream.sample_aspect_ratio);
    track.display_matrix = display_matrix_of(stream);
    // For a bare bitstream FFmpeg makes up a rate and times; the decoder knows better.
    track.has_timestamps = (format.iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
    if (!track.has_timestamps) return track;
    const AVRational usual = av_guess_frame_rate(&format, &stream, nullptr);
    const AVRational average = is_positive(stream.avg_frame_rate) ? stream.avg_frame_rate : usual;
    if (is_positive(average)) track.frame_rate = from_av(average);
    track.constant_frame_rate = av_cmp_q(usual, average) == 0;
    return track;
}

// The video that a player would show: the default one, else the largest. Never a cover picture.
AVStream& main_video(const AVFormatContext& format) {
    const auto rank = [](const AVStream* stream) {
        const AVCodecParameters& codec = *stream->codecpar;
        const bool video =
            codec.codec_type == AVMEDIA_TYPE_VIDEO && (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
        return std::tuple(video, stream->disposition & AV_DISPOSITION_DEFAULT, int64_t{codec.width} * codec.height);
    };
    const auto streams = streams_of(format);
    const auto best = std::ranges::max_element(streams, {}, rank);
    if (best == streams.end() || !std::get<0>(rank(*best))) throw std::runtime_error("it holds no video");
    return **best;
}

bool is_usable_audio(const AVCodecParameters& codec) {
    return codec.codec_type == AVMEDIA_TYPE_AUDIO && codec.sample_rate > 0 && codec.ch_layout.nb_channels > 0 &&
           avcodec_find_decoder(codec.codec_id) != nullptr;
}

std::string left_out(const AVStream& stream) {
    const char* kind = av_get_media_type_string(stream.codecpar->codec_type);
    return fmt::format("stream {} ({}, {}) is left out", stream.index, kind != nullptr ? kind : "unknown",
                       avcodec_get_name(stream.codecpar->codec_id));
}

}  // namespace

Input::Input(const std::filesystem::path& path, Warnings& warnings) : warnings_(warnings) {
    capture_log();
    open(path);
    choose_tracks();
    tags_ = kept_tags(format_->metadata);
    if (format_->duration > 0) seconds_ = to_seconds(format_->duration, from_av(microseconds));
    timeline_ = Timeline(tracks_.size(), start_time(), is_broadcast(*format_));
}

void Input::open(const std::filesystem::path& path) {
    file_ = open_file(path, AVIO_FLAG_READ);
    std::error_code not_regular;
    if (std::filesystem::file_size(path, not_regular) == 0) throw std::runtime_error("it is empty");

    // The demuxer gets the open file, no name and no protocol, so that playlists lead nowhere.
    format_ = own(avformat_alloc_context());
    format_->pb = file_.get();
    check(av_opt_set(format_.get(), "protocol_whitelist", "none", 0), "restrict the demuxer");
    AVFormatContext* format = format_.release();  // A failure frees it.
    check(avformat_open_input(&format, "", nullptr, nullptr), "read it as video");
    format_.reset(format);
    check(avformat_find_stream_info(format, nullptr), "read it as video");
}

void Input::choose_tracks() {
    AVStream& video = main_video(*format_);
    tracks_.push_back(describe_video(*format_, video));
    streams_.push_back(video.index);
    for (AVStream* stream : streams_of(*format_)) {
        if (is_usable_audio(*stream->codecpar)) {
            tracks_.push_back(describe(*stream));
            streams_.push_back(stream->index);
        } else if (stream != &video) {
            stream->discard = AVDISCARD_ALL;
            warnings_.add(left_out(*stream));
        }
    }
    if (format_->nb_chapters > 0) warnings_.add("the chapters are left out");
}

int64_t Input::start_time() const {
    std::optional<int64_t> earliest;
    for (const int index : streams_) {
        const AVStream& stream = *format_->streams[index];
        if (stream.start_time == AV_NOPTS_VALUE) continue;
        int64_t start = av_rescale_q(stream.start_time, stream.time_base, microseconds);
        // Sound from before both zero and the picture only primes its decoder.
        if (earliest) start = std::max<int64_t>(start, 0);
        earliest = std::min(earliest.value_or(start), start);
    }
    return earliest.value_or(0);
}

void Input::retime(Packet& packet) {
    AVPacket& data = *packet.data;
    const AVRational base = to_av(tracks_[packet.track].time_base);
    // Far beyond any real clock, and far enough below overflow for the sums that follow.
    const int64_t limit = std::min(av_rescale_q(int64_t{1} << 52, microseconds, base), int64_t{1} << 60);
    for (int64_t* time : {&data.pts, &data.dts})
        if (limit > 0 && (*time > limit || *time < -limit)) *time = AV_NOPTS_VALUE;

    // Bad reception can put one frame hours ahead, and every later frame would then have to follow it.
    if (is_broadcast(*format_) && data.pts != AV_NOPTS_VALUE && data.dts != AV_NOPTS_VALUE &&
        std::abs(to_seconds(data.pts - data.dts, from_av(base))) > longest_reordering)
        data.pts = data.dts;

    std::optional<int64_t> dts;
    if (data.dts != AV_NOPTS_VALUE) dts = av_rescale_q(data.dts, base, microseconds);
    const int64_t offset = timeline_.offset_for(packet.track, dts, av_rescale_q(data.duration, base, microseconds));
    for (int64_t* time : {&data.pts, &data.dts})
        if (*time != AV_NOPTS_VALUE) *time += av_rescale_q(offset, microseconds, base);
}

std::optional<Packet> Input::read() {
    for (;;) {
        auto data = own(av_packet_alloc());
        const int status = av_read_frame(format_.get(), data.get());
        // Some demuxers tell of a file that ends too soon only in the log.
        const bool complained = !take_logged_error().empty();
        check(status == AVERROR(ENOMEM) ? status : file_->error, "read it");
        if (status == AVERROR(EAGAIN)) continue;
        if (complained || (status < 0 && status != AVERROR_EOF) || (data->flags & AV_PKT_FLAG_CORRUPT) != 0)
            warnings_.add_damage(to_seconds(timeline_.now(), from_av(microseconds)));
        if (status < 0) return std::nullopt;

        const auto stream = std::ranges::find(streams_, data->stream_index);
        if (stream == streams_.end() || data->size == 0) continue;  // To a decoder, an empty packet is the end.
        Packet packet{static_cast<size_t>(stream - streams_.begin()), std::move(data)};
        retime(packet);
        return packet;
    }
}

std::optional<Packet> Input::read_video() {
    auto packet = read();
    while (packet && packet->track != video_track) packet = read();
    return packet;
}

}  // namespace warp264::media
