// One transcode, between files or pipes.
#pragma once
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "encoder/encoder.hpp"
#include "job/engine.hpp"
#include "job/output_file.hpp"

namespace warp264::job {

struct Progress {
    int64_t frames = 0;  // written so far
    double seconds = 0;  // since the start of the pass
    std::optional<double> fraction;
    int pass = 1;

    [[nodiscard]] double fps() const { return seconds > 0 ? static_cast<double>(frames) / seconds : 0; }
    [[nodiscard]] std::optional<double> seconds_left() const {
        return fraction > 1e-6 ? std::optional(seconds * (1 - *fraction) / *fraction) : std::nullopt;
    }
};

// Any of these may be empty. All are called on the thread that calls `transcode`, about ten times a second at most.
struct Observer {
    std::function<void(const std::string&)> on_notice;
    std::function<void(const Progress&)> on_progress;
    std::function<bool()> should_stop;
};

struct Report {
    std::string decoder;  // "nvdec", "cpu", "nvdec+cpu" or "none"
    std::string encoder;  // the name of an EncoderKind, or "png"
    std::string device;
    std::string device_name;
    int width = 0;
    int height = 0;
    int64_t frames = 0;
    double duration = 0;  // of the video, in seconds
    uintmax_t bytes = 0;
    int passes = 1;
    double seconds = 0;  // that the job took
    std::vector<encoder::StageTime> stages;
    std::vector<std::string> warnings;  // about the input
    bool damaged = false;

    [[nodiscard]] double fps() const { return static_cast<double>(frames) / seconds; }
};

using EngineChooser = std::function<Engine(const Options&)>;

// For a caller that runs many jobs. Any of these may be empty. They are called on the job's own thread.
struct Steward {
    OutputWatch outputs = {};
    // Replaces Options::gpu_memory, and may wait for it.
    std::function<int64_t(const media::Track& video, const std::stop_token&)> grant_memory = {};
};

// Throws UsageError, compute::Cancelled, or another exception whose message names the file and the cause.
// The output is then as it was before.
Report transcode(const Options& options, const Observer& observer = {}, const EngineChooser& choose = choose_engine,
                 const Steward& steward = {});

}  // namespace warp264::job
