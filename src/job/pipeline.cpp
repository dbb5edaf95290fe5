#include "job/pipeline.hpp"

#include <algorithm>

#include "job/blame.hpp"
#include "job/stopwatch.hpp"

namespace warp264::job {

Pipeline::Pipeline(const Options& options, const Engine& engine, media::Input& input,
                   const std::filesystem::path& output, media::Warnings& warnings)
    : options_(options),
      engine_(engine),
      input_(input),
      warnings_(warnings),
      muxer_(blaming(options.output, [&] { return media::Muxer(output, container_of(options), input.tags()); })) {
    blaming(options.input, [&] { open_audio(); });
    try {
        start(&Pipeline::demux, options.input);
        start(&Pipeline::transcode_video, options.input);
        start(&Pipeline::transcode_audio, options.input);
        start(&Pipeline::mux, options.output);
    } catch (...) {
        cancel();
        throw;
    }
}

void Pipeline::open_audio() {
    for (size_t track = media::video_track + 1; track < input_.tracks().size(); ++track) {
        const auto sink = [this, track](media::Handle<AVPacket> data) {
            mux_items_.push(media::Packet{track, std::move(data)});
        };
        audio_paths_.push_back(media::open_audio(input_.tracks()[track], container_of(options_), sink, warnings_));
        audio_tracks_.push_back(audio_paths_.back()->output());
    }
}

void Pipeline::start(void (Pipeline::*stage)(), const std::filesystem::path& file_to_blame) {
    stages_.push_back(std::async(std::launch::async, [this, stage, file_to_blame] {
        try {
            blaming(file_to_blame, [&] { (this->*stage)(); });
        } catch (const Cancelled&) {
            return;  // Whoever cancelled knows why.
        } catch (...) {
            cancel();
            throw;
        }
    }));
}

void Pipeline::cancel() {
    video_packets_.cancel();
    audio_packets_.cancel();
    mux_items_.cancel();
}

void Pipeline::demux() {
    while (auto packet = input_.read())
        (packet->track == media::video_track ? video_packets_ : audio_packets_).push(std::move(*packet));
    video_packets_.close();
    audio_packets_.close();
}

void Pipeline::announce_tracks(const media::VideoSource& source, const media::VideoEncoder& encoder, bool upright) {
    media::Track video = input_.tracks()[media::video_track];
    video.parameters = encoder.parameters();
    video.time_base = source.time_base();
    video.frame_rate = source.format().frame_rate;
    video.constant_frame_rate = source.format().constant_frame_rate;
    if (upright) video.display_matrix.reset();
    std::vector<media::Track> tracks{video};
    tracks.insert(tracks.end(), audio_tracks_.begin(), audio_tracks_.end());
    mux_items_.push(std::move(tracks));
    is_encoding_ = true;
}

// One thread decodes and feeds the encoder, so that each of NVDEC's surfaces is copied out before the next is needed.
void Pipeline::transcode_video() {
    Stopwatch stopwatch;
    // Few players turn a Matroska file's picture, and FFmpeg before 6.1 cannot ask them to.
    const media::Delivery delivery{.on_device = engine_.encoder == EncoderKind::warp,
                                   .upright = container_of(options_) == media::Container::mkv};
    const auto packets = [this] { return video_packets_.pop(); };
    media::VideoSource source(input_.tracks()[media::video_track], packets, *engine_.device, delivery, warnings_);
    double decode_seconds = stopwatch.lap();

    const auto sink = [this](media::Packet packet) { mux_items_.push(std::move(packet)); };
    const auto encoder = open_encoder(engine_, options_, source.format(), source.time_base(), sink);
    announce_tracks(source, *encoder, delivery.upright);
    const double open_seconds = stopwatch.lap();

    double feed_seconds = 0;
    while (auto frame = source.next()) {
        decode_seconds += stopwatch.lap();
        encoder->send(std::move(*frame));
        feed_seconds += stopwatch.lap();
    }
    encoder->finish();
    mux_items_.close();

    report_.decoder = source.uses_nvdec() ? "nvdec" : "cpu";
    report_.width = source.format().width;
    report_.height = source.format().height;
    report_.stages = {
        {"decode", decode_seconds}, {"open encoder", open_seconds}, {"feed", feed_seconds}, {"drain", stopwatch.lap()}};
    std::ranges::copy(encoder->stage_times(), std::back_inserter(report_.stages));
}

void Pipeline::transcode_audio() {
    while (auto packet = audio_packets_.pop()) {
        const Stopwatch stopwatch;
        audio_paths_[packet->track - 1]->send(std::move(packet->data));
        audio_seconds_ += stopwatch.seconds();
    }
    for (const auto& path : audio_paths_) path->finish();
    mux_items_.close();
}

void Pipeline::mux() {
    while (auto item = mux_items_.pop()) {
        const Stopwatch stopwatch;
        if (auto* packet = std::get_if<media::Packet>(&*item)) {
            if (packet->track == media::video_track) ++frames_written_;
            muxer_.write(std::move(*packet));
            seconds_written_ = muxer_.seconds();
        } else {
            muxer_.start(std::get<std::vector<media::Track>>(*item));
        }
        mux_seconds_ += stopwatch.seconds();
    }
    const Stopwatch stopwatch;
    muxer_.finish();
    mux_seconds_ += stopwatch.seconds();
}

bool Pipeline::wait_for(std::chrono::milliseconds time) {
    const auto deadline = std::chrono::steady_clock::now() + time;
    return std::ranges::all_of(stages_, [&](auto& s) { return s.wait_until(deadline) == std::future_status::ready; });
}

Progress Pipeline::progress() const {
    Progress progress;
    progress.frames = frames_written_;
    if (const auto total = input_.seconds()) progress.fraction = std::min(seconds_written_ / *total, 1.0);
    return progress;
}

Report Pipeline::result() {
    for (auto& stage : stages_) stage.get();
    Report report = report_;
    report.encoder = engine_.encoder;
    report.device = engine_.device->id();
    report.device_name = engine_.device->name();
    report.frames = frames_written_;
    report.duration = seconds_written_;
    report.stages.insert(report.stages.end(), {{"audio", audio_seconds_}, {"mux", mux_seconds_}});
    return report;
}

}  // namespace warp264::job
