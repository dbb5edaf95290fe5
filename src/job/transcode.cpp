#include "job/transcode.hpp"

#include <future>
#include <utility>

#include "job/blame.hpp"
#include "job/output_file.hpp"
#include "job/pipeline.hpp"
#include "media/frame_count.hpp"

namespace warp264::job {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};

// Meeting a bitrate takes the true number of frames and their true rate, which only some containers give.
bool needs_count(const Options& options, const media::Input& input) {
    if (options.encoder == EncoderKind::copy || !input.is_seekable() || media::is_standard_stream(options.input))
        return false;
    constexpr int highest_likely_rate = 240;  // Beyond it, the "rate" is usually the tick of the container's clock.
    const media::Track& video = input.tracks()[media::video_track];
    const bool is_unlikely = video.frame_rate.numerator / video.frame_rate.denominator > highest_likely_rate;
    if (is_unlikely && !video.has_true_average_rate) return true;
    return options.bitrate && (!video.has_true_average_rate || !cut_of(options).is_whole());
}

// One thread runs it, while another may watch it and stop it.
class Job {
public:
    Job(const Options& options, const EngineChooser& choose) : options_(options), choose_(choose) {}

    Report run() {
        // CUDA takes about 0.3 s to start, so the input is opened meanwhile.
        auto starting = std::async(std::launch::async, choose_, options_);
        media::Warnings warnings(cut_of(options_));
        media::Input input = reading([&] { return media::Input(options_.input, warnings, halt_.get_token()); });
        OutputFile output = writing([&] { return OutputFile(options_); });
        // At once, in case the user does not wait for the stages to stop.
        const std::stop_callback remove_output(stop_.get_token(), [&] { output.remove(); });
        media::Track video = input.tracks()[media::video_track];
        if (needs_count(options_, input))
            reading([&] { media::count_frames(options_.input, cut_of(options_), video, halt_.get_token()); });
        const Engine engine = starting.get();
        notice_ = engine.notice;
        const double startup_seconds = seconds();

        media::Muxer muxer =
            writing([&] { return media::Muxer(output.path(), container_of(options_), halt_.get_token()); });
        Report report = reading([&] {
                            return Pipeline({options_, engine, input, video, muxer, warnings, gauges_});
                        }).run(halt_);
        writing([&] { output.commit(); });

        report.encoder = engine.encoder;
        report.device = engine.device->id();
        report.device_name = engine.device->name();
        report.stages.insert(report.stages.begin(), {"start", startup_seconds});
        report.warnings = warnings.texts();
        report.damaged = warnings.damaged();
        report.seconds = seconds();
        return report;
    }

    void stop() {
        stop_.request_stop();
        halt_.request_stop();
    }

    [[nodiscard]] bool was_stopped() const { return stop_.stop_requested(); }

    void inform(const Observer& observer, bool ended) {
        if (!gauges_.is_encoding) return;  // Until then, a bad input should get its one line and no other.
        if (observer.on_notice && !notice_.empty()) observer.on_notice(std::exchange(notice_, {}));
        const double fraction = gauges_.fraction;
        if (observer.on_progress && !ended)
            observer.on_progress({gauges_.frames, seconds(), fraction >= 0 ? std::optional(fraction) : std::nullopt});
    }

private:
    using Clock = std::chrono::steady_clock;

    template <class Work>
    std::invoke_result_t<Work> reading(const Work& work) const {
        return blaming(input_name(options_), work);
    }

    template <class Work>
    std::invoke_result_t<Work> writing(const Work& work) const {
        return blaming(output_name(options_), work);
    }

    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    const Options& options_;
    const EngineChooser& choose_;
    Clock::time_point start_ = Clock::now();
    std::stop_source stop_;  // by the user
    std::stop_source halt_;  // of the stages, for any reason
    Gauges gauges_;
    std::string notice_;  // set before the gauges show that encoding has begun
};

}  // namespace

Report transcode(const Options& options, const Observer& observer, const EngineChooser& choose) {
    validate(options);
    Job job(options, choose);
    auto result = std::async(std::launch::async, &Job::run, &job);
    try {
        for (bool ended = false; !ended;) {
            ended = result.wait_for(poll_interval) == std::future_status::ready;
            if (observer.should_stop && observer.should_stop()) job.stop();
            if (!job.was_stopped()) job.inform(observer, ended);
        }
        return result.get();
    } catch (...) {
        if (job.was_stopped()) throw compute::Cancelled();
        job.stop();  // The observer itself may have thrown.
        throw;
    }
}

}  // namespace warp264::job
