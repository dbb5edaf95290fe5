#include "media/cues.hpp"

#include <array>

#include "media/ffmpeg.hpp"
#include "media/input.hpp"
#include "media/muxer.hpp"
#include "media/script.hpp"
#include "media/side_file.hpp"
#include "media/text_file.hpp"
#include "media/track_path.hpp"

namespace warp264::media {
namespace {

constexpr int most_text_bytes = 100'000'000;

std::span<const uint8_t> bytes_of(const std::string& text) {
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

std::string read_start(const std::filesystem::path& path, uintmax_t count) {
    const ByteStream file(path, ByteStream::Direction::in, {});
    std::string bytes(count, 0);
    const int got = avio_read(file.context(), reinterpret_cast<uint8_t*>(bytes.data()), static_cast<int>(count));
    check(file.context()->error, "read it");
    bytes.resize(std::max(got, 0));
    return bytes;
}

void add(Cues& cues, Handle<AVPacket> data, double delay) {
    const std::optional<double> time = seconds_of(*data, cues.track);
    if (!time) return;
    data->pts = data->dts = to_ticks(*time + delay, cues.track.time_base);
    if (data->duration <= 0 || data->pts > -data->duration) cues.packets.emplace_back(std::move(data));
}

Track describe(const Script& script) {
    auto parameters = own(avcodec_parameters_alloc());
    parameters->codec_type = AVMEDIA_TYPE_SUBTITLE;
    parameters->codec_id =
        std::array{AV_CODEC_ID_SUBRIP, AV_CODEC_ID_WEBVTT, AV_CODEC_ID_ASS}[static_cast<size_t>(script.format)];
    if (!script.header.empty()) parameters->extradata = padded_copy(bytes_of(script.header));
    parameters->extradata_size = static_cast<int>(script.header.size());
    Track track;
    track.kind = Track::Kind::subtitles;
    track.parameters = std::move(parameters);
    track.time_base = milliseconds;
    return track;
}

Cues read_script(const std::filesystem::path& path, const std::string& encoding, double delay) {
    const uintmax_t size = std::filesystem::file_size(path);
    if (size > most_text_bytes) throw std::runtime_error("it is larger than 100 MB, the limit for subtitles as text");
    const std::string advice = "name its encoding with --subtitle-encoding, such as cp1252 or gbk";
    const Script script = parse_script(decode_lines(read_start(path, size), encoding, advice));
    if (script.cues.empty()) throw std::runtime_error("it holds no subtitles");
    Cues cues{describe(script), {}, {}};
    for (const Script::Cue& cue : script.cues) {
        auto data = make_packet(bytes_of(cue.text));
        data->pts = cue.start;
        data->duration = cue.end - cue.start;
        data->flags = AV_PKT_FLAG_KEY;
        if (!cue.settings.empty())
            std::ranges::copy(cue.settings, allocated(av_packet_new_side_data(data.get(), AV_PKT_DATA_WEBVTT_SETTINGS,
                                                                              cue.settings.size())));
        add(cues, std::move(data), delay);
    }
    return cues;
}

std::vector<Cues> read_tracks(Input& input, std::span<const size_t> tracks, double end, double delay) {
    std::vector<Cues> all;
    for (const size_t track : tracks) all.push_back({input.tracks()[track], {}, input.attachments()});
    input.read_only(tracks);
    while (auto packet = input.read()) {
        if (seconds_of(*packet->data, input.tracks()[packet->track]) > end) break;
        if (const auto place = std::ranges::find(tracks, packet->track); place != tracks.end())
            add(all[place - tracks.begin()], std::move(packet->data), delay);
    }
    return all;
}

Cues read_container(const std::filesystem::path& path, double delay) {
    Warnings warnings;
    Input input(path, warnings, {}, Input::Role::side_file);
    const size_t track = input.first(Track::Kind::subtitles);
    Cues cues = std::move(read_tracks(input, {&track, 1}, Cut::never, delay).front());
    if (warnings.damaged()) throw std::runtime_error("it is damaged");
    return cues;
}

}  // namespace

PacketSource Cues::source() const {
    return [next = packets.begin(), end = packets.end()]() mutable -> std::optional<Packet> {
        if (next == end) return std::nullopt;
        return Packet{0, own(av_packet_clone((next++)->get()))};
    };
}

Cues read_cue_file(const std::filesystem::path& path, const std::string& encoding, double delay) {
    capture_log();
    const std::filesystem::path file = ordinary_file(path);
    const std::string start = read_start(file, 4);
    const bool is_binary = start.starts_with("PG") || start == "\x1a\x45\xdf\xa3";
    Cues cues = is_binary ? read_container(file, delay) : read_script(file, encoding, delay);
    cues.track.name = path.string();
    return cues;
}

std::vector<Cues> read_cue_tracks(const std::filesystem::path& path, std::span<const size_t> tracks, const Cut& cut,
                                  double delay, std::stop_token stop) {
    Warnings ignored;
    Input input(path, ignored, std::move(stop));
    if (const double start = cut.start - delay - Cut::margin; start > 0) input.skip_towards(start);
    return read_tracks(input, tracks, cut.end - delay + Cut::margin, delay);
}

void write_cues(const Cues& cues, const Cut& cut, CueFormat format, const std::filesystem::path& path,
                Warnings& warnings) {
    const auto place = static_cast<size_t>(format);
    Muxer muxer(path, std::array{"srt", "ass", "webvtt", "sup", "matroska"}[place]);
    const Route route{Container::mkv, cut, [&](Handle<AVPacket> data) { muxer.write({0, std::move(data)}); }, warnings};
    constexpr std::array codecs{AV_CODEC_ID_SUBRIP, AV_CODEC_ID_ASS, AV_CODEC_ID_WEBVTT, AV_CODEC_ID_HDMV_PGS_SUBTITLE};
    const auto way = format == CueFormat::mks ? open_subtitles(cues.track, route)
                                              : open_subtitles_as(codecs[place], cues.track, route);
    if (!way)
        throw std::runtime_error(fmt::format(
            "it cannot hold {}: text goes into .srt, .ass or .vtt, Blu-ray bitmaps into .sup, and others into .mks",
            cues.track.name));
    muxer.start({{way->output()}, {}, {}, cut.zero()});
    for (const PacketSource next = cues.source(); auto packet = next();) way->send(std::move(packet->data));
    way->finish();
    muxer.finish();
}

}  // namespace warp264::media
