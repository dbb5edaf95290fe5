// The speed of the encoder alone: pictures that are already in the device's memory go in, and packets come out.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "compute/stopwatch.hpp"
#include "device_clip.hpp"
#include "encoder/encoder.hpp"
#include "held_device.hpp"

namespace {

using namespace warp264;
using namespace warp264::bench;

struct Options {
    std::string file;
    bool on_cpu = false;
    size_t distinct_frames = 300;
    int frames = 6000;
    double hold_seconds = 0;
    std::vector<std::string> presets{"medium"};
    std::vector<std::string> rates{"4M"};
};

// From before the encoder is made, so with its allocations, to its last packet.
nlohmann::json measure(compute::Device& device, const encoder::Settings& settings, const Pictures& pictures) {
    size_t bytes = 0;
    size_t digest = 0;
    const auto count = [&](encoder::Packet&& packet) {
        bytes += packet.bytes.size();
        digest = 31 * digest + std::hash<std::string_view>{}(
                                   {reinterpret_cast<const char*>(packet.bytes.data()), packet.bytes.size()});
    };
    const auto producer = device.make_stream();
    compute::Stopwatch watch;
    std::optional<encoder::Encoder> encoder;
    {
        const compute::Stopwatch::Lap lap(watch);
        encoder.emplace(device, settings, encoder::Output{count});
        for (int64_t frame = 0; frame < settings.expected_frames; ++frame)
            encoder->send(pictures.views[frame % pictures.views.size()], frame, 1, producer.get());
        encoder->finish();
    }
    const double frames = double(settings.expected_frames);
    const auto [rate_frames, rate_seconds] = settings.format.frame_rate;
    nlohmann::json result{{"fps", std::lround(frames / watch.seconds())},
                          {"kbit_per_second", std::lround(8e-3 * double(bytes) / frames * rate_frames / rate_seconds)},
                          {"digest", fmt::format("{:016x}", digest)}};
    for (const auto& [stage, seconds] : encoder->stage_times()) result["stage_ms"][stage] = std::lround(1000 * seconds);
    return result;
}

void run(const Options& options) {
    const auto device = options.on_cpu ? compute::open_cpu() : compute::open_cuda(0);
    const media::Clip clip = media::read_clip(options.file, options.distinct_frames);
    const Pictures pictures = upload(*device, clip);
    HeldDevice held(*device, options.hold_seconds);
    for (const std::string& preset : options.presets)
        for (const std::string& rate : options.rates) {
            encoder::Settings settings;
            settings.format = clip.format;
            settings.expected_frames = options.frames;
            if (options.hold_seconds > 0) settings.memory_budget = int64_t{16} << 30;  // for the whole clip at once
            settings.preset = preset == "fast"   ? encoder::Preset::fast
                              : preset == "slow" ? encoder::Preset::slow
                                                 : encoder::Preset::medium;
            if (rate.ends_with('M'))
                settings.bitrate = std::llround(1e6 * std::stod(rate));
            else
                settings.crf = std::stod(rate);
            nlohmann::json result = measure(options.hold_seconds > 0 ? held : *device, settings, pictures);
            result.update(
                {{"device", device->name()}, {"processors", device->processors()}, {"preset", preset}, {"rate", rate}});
            fmt::print("{}\n", result.dump());
            std::fflush(stdout);
        }
}

}  // namespace

int main(int argc, char** argv) {
    Options options;
    CLI::App app("Times warp264's encoder alone. Prints a line of JSON for each preset and rate.");
    app.option_defaults()->always_capture_default();
    app.add_option("FILE", options.file)->required();
    app.add_flag("--cpu", options.on_cpu, "Use CPU threads, not the first GPU");
    app.add_option("--distinct", options.distinct_frames, "How many of the file's frames to use")
        ->check(CLI::PositiveNumber);
    app.add_option("--frames", options.frames, "How many to encode, going round")->check(CLI::PositiveNumber);
    app.add_option("--hold", options.hold_seconds,
                   "Seconds to wait before each launch of the wavefront, for a profiler");
    app.add_option("--preset", options.presets)->check(CLI::IsMember({"fast", "medium", "slow"}));
    app.add_option("--rate", options.rates, "A CRF, or megabits a second with an M");
    CLI11_PARSE(app, argc, argv);
    try {
        run(options);
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
