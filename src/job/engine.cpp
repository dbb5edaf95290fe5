#include "job/engine.hpp"

#include <fmt/format.h>

namespace warp264::job {
namespace {

Engine on_named_gpu(int index, const Options& options) {
    try {
        return {compute::open_cuda(index), options.encoder.value_or(EncoderKind::warp), {}};
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("cannot use the device cuda:{}: {}", index, error.what()));
    }
}

Engine on_cpu(const Options& options) { return {compute::open_cpu(), options.encoder.value_or(EncoderKind::x264), {}}; }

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

}  // namespace

Engine choose_engine(const Options& options) {
    if (options.device) return options.device->gpu ? on_named_gpu(*options.device->gpu, options) : on_cpu(options);
    return options.encoder.value_or(EncoderKind::warp) == EncoderKind::warp ? on_gpu_if_any(options) : on_cpu(options);
}

std::unique_ptr<media::VideoEncoder> open_encoder(const Engine& engine, const Options& options,
                                                  const media::VideoSource& source, media::PacketSink sink) {
    encoder::Settings settings = settings_for(options, source.format());
    settings.time_base = source.time_base();
    settings.expected_frames = source.expected_frames();
    if (options.gpu_memory) settings.memory_budget = encoder_share(*options.gpu_memory, source);
    if (engine.encoder == EncoderKind::warp) return media::open_warp_encoder(*engine.device, settings, std::move(sink));
    const auto library = engine.encoder == EncoderKind::nvenc ? media::Library::nvenc
                         : engine.encoder == EncoderKind::qsv ? media::Library::qsv
                                                              : media::Library::x264;
    const std::optional<int> gpu = options.device ? options.device->gpu : std::nullopt;
    return media::open_library_encoder(library, settings, gpu, std::move(sink));
}

}  // namespace warp264::job
