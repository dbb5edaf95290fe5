#include "job/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "encoder/sequence.hpp"
#include "h264/level.hpp"

namespace warp264::job {
namespace {

Engine on_named_gpu(int index, const Options& options) {
    try {
        return {compute::open_cuda(index), options.encoder.value_or(EncoderKind::warp), {}};
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("cannot use the device cuda:{}: {}", index, error.what()));
    }
}

Engine on_cpu(const Options& options) {
    return {
        compute::open_cpu(), options.encoder.value_or(media::has_x264() ? EncoderKind::x264 : EncoderKind::warp), {}};
}

Engine on_gpu_if_any(const Options& options) {
    try {
        return {compute::open_cuda(0), EncoderKind::warp, {}};
    } catch (const std::runtime_error& error) {
        Engine engine = on_cpu(options);
        engine.notice =
            fmt::format("no usable GPU ({}), so {} encodes on the CPU", error.what(), name_of(engine.encoder));
        return engine;
    }
}

int64_t encoder_share(int64_t budget, const media::VideoSource& source) {
    if (budget <= source.device_bytes())
        throw std::runtime_error(
            fmt::format("--gpu-memory is too small: decoding and filtering it take {}M", source.device_bytes() >> 20));
    return budget - source.device_bytes();
}

double bitrate_for(double video_bytes, const encoder::Settings& settings) {
    if (settings.expected_frames == 0) throw std::runtime_error("its length is unknown, which --size needs");
    return 8 * video_bytes / (double(settings.expected_frames) * settings.frame_seconds());
}

// A bitrate that we work out must stay within the limits that the user named; one that the user named is checked.
int64_t aimed_bitrate(const Aim& aim, const encoder::Settings& settings) {
    constexpr double least = 1000;
    const auto level =
        std::ranges::find(h264::levels(), settings.level.value_or(h264::levels().back().idc), &h264::Level::idc);
    const int64_t named = settings.bitrate.value_or(0);
    const int64_t most = std::max(settings.max_bitrate.value_or(level->max_bitrate(settings.profile)), named);
    const double bitrate = aim.video_bytes ? bitrate_for(*aim.video_bytes, settings) : double(named);
    return std::llround(std::clamp(aim.correction * bitrate, least, double(most)));
}

// Throws if the settings name a level that cannot hold the video.
int level_for(const encoder::Settings& settings) { return encoder::choose_sequence(settings).level.idc; }

// The level stays the one that the bitrate needs.
void replace_bitrate(double crf, encoder::Settings& settings) {
    settings.level = level_for(settings);
    settings.crf = crf;
    settings.dithers_crf = true;
    settings.bitrate.reset();
    settings.survey.reset();
    settings.rehearses_whole_clip = false;
}

}  // namespace

std::optional<int64_t> decoder_share(const Options& options) {
    // Below this the encoder is too slow to need a second decoder.
    constexpr int64_t encoder_first = int64_t{1} << 30;
    return options.gpu_memory ? std::optional(std::max<int64_t>(*options.gpu_memory - encoder_first, 0) / 3)
                              : std::nullopt;
}

Engine choose_engine(const Options& options) {
    if (options.device) return options.device->gpu ? on_named_gpu(*options.device->gpu, options) : on_cpu(options);
    return options.encoder.value_or(EncoderKind::warp) == EncoderKind::warp ? on_gpu_if_any(options) : on_cpu(options);
}

std::unique_ptr<media::VideoEncoder> open_encoder(const Engine& engine, const Options& options, const Aim& aim,
                                                  const media::VideoSource& source, media::PacketSink sink) {
    encoder::Settings settings = settings_for(options, source.format());
    settings.time_base = source.time_base();
    settings.expected_frames = source.expected_frames();
    settings.memory_beside = source.device_bytes();
    if (options.gpu_memory) settings.memory_budget = encoder_share(*options.gpu_memory, source);
    return open_encoder(engine, options, aim, std::move(settings), std::move(sink));
}

std::unique_ptr<media::VideoEncoder> open_encoder(const Engine& engine, const Options& options, const Aim& aim,
                                                  encoder::Settings settings, media::PacketSink sink) {
    if (options.bitrate || options.size) settings.bitrate = aimed_bitrate(aim, settings);
    settings.survey = aim.survey;
    if (engine.encoder == EncoderKind::warp) {
        settings.has_large_bursts = aim.has_fallen_short;
        if (aim.crf) replace_bitrate(*aim.crf, settings);
        return media::open_warp_encoder(*engine.device, settings, std::move(sink));
    }
    if (settings.level) settings.level = level_for(settings);  // The libraries would declare it and break it.
    const auto library = engine.encoder == EncoderKind::nvenc ? media::Library::nvenc
                         : engine.encoder == EncoderKind::qsv ? media::Library::qsv
                                                              : media::Library::x264;
    const std::optional<int> gpu = options.device ? options.device->gpu : std::nullopt;
    return media::open_library_encoder(library, settings, gpu, std::move(sink));
}

}  // namespace warp264::job
