#include "job/transcode.hpp"

#include <future>
#include <utility>

#include "job/blame.hpp"
#include "job/bulletin.hpp"
#include "job/extracts.hpp"
#include "job/load_overlays.hpp"
#include "job/output_file.hpp"
#include "job/pipeline.hpp"
#include "job/preview.hpp"
#include "job/size_budget.hpp"
#include "media/frame_count.hpp"

namespace warp264::job {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};

// Meeting a bitrate takes the true number of frames and their true rate, which only some containers give.
bool needs_count(const Options& options, const media::Input& input) {
    if (options.encoder == EncoderKind::copy || !can_read_again(options, input)) return false;
    constexpr int highest_likely_rate = 240;  // Beyond it, the "rate" is usually the tick of the container's clock.
    const media::Track& video = input.tracks()[media::video_track];
    const bool is_unlikely = video.frame_rate.numerator / video.frame_rate.denominator > highest_likely_rate;
    if (is_unlikely && !video.has_true_average_rate) return true;
    return (options.bitrate || options.size) && (!video.has_true_average_rate || !cut_of(options).is_whole());
}

// The files of one run through the video.
struct Pass {
    using Reaction = std::stop_callback<std::function<void()>>;

    Pass(const Options& options, const Steward& steward, media::Warnings& warnings, const std::stop_token& stop)
        : halting(stop, [this] { halt.request_stop(); }),
          input(blaming(input_name(options), [&] { return media::Input(options.input, warnings, halt.get_token()); })),
          output(blaming(output_name(options), [&] { return OutputFile(options, steward.outputs); })),
          removal(stop, [this] { output.remove(); }) {}

    std::stop_source halt;  // of the stages, for any reason
    Reaction halting;
    media::Input input;
    OutputFile output;
    Reaction removal;  // at once, in case the user does not wait for the stages to stop
    Report report;
};

// One thread runs it, while another may watch it and stop it.
class Job {
public:
    Job(const Options& options, const EngineChooser& choose, const Steward& steward)
        : options_(options), choose_(choose), steward_(steward), warnings_(cut_of(options)) {}

    Report run() {
        // CUDA takes about 0.3 s to start, so the input is opened meanwhile.
        auto starting = std::async(std::launch::async, choose_, options_);
        open_pass();
        filters_ = load_filters(options_, stop_.get_token());
        const Sources sources{options_, current_->input, warnings_, stop_.get_token()};
        overlays_ = load_overlays(sources);
        Extracts extracts(sources, steward_.outputs);
        if (!options_.filters.preview) lineup_ = choose_lineup(sources);
        const media::Track video = reading([&] { return describe_video(); });
        PassPlanner planner = reading([&] { return plan_passes(); });
        const Engine engine = starting.get();
        notice_ = engine.notice;
        device_ = engine.device->id();
        if (steward_.grant_memory) options_.gpu_memory = steward_.grant_memory(video, stop_.get_token());
        const double startup_seconds = seconds();

        const std::unique_ptr<Pass> best =
            options_.filters.preview ? run_preview(engine) : run_passes(planner, engine, video);
        writing([&] { best->output.commit(warnings_.damaged()); });
        if (!options_.filters.preview) extracts.commit();

        Report report = best->report;
        report.encoder = options_.filters.preview ? "png" : name_of(engine.encoder);
        report.device = device_;
        report.device_name = engine.device->name();
        report.stages.insert(report.stages.begin(), {"start", startup_seconds});
        report.warnings = warnings_.texts();
        report.damaged = warnings_.damaged();
        report.passes = pass_;
        report.seconds = seconds();
        return report;
    }

    void stop() { stop_.request_stop(); }

    [[nodiscard]] bool was_stopped() const { return stop_.stop_requested(); }

    void inform(const Observer& observer, bool ended) {
        if (!gauges_.is_encoding) return;  // Until then, a bad input should get its one line and no other.
        if (observer.on_notice && !notice_.empty()) observer.on_notice(std::exchange(notice_, {}));
        if (ended) return;
        const double fraction = gauges_.fraction;
        const Progress progress{gauges_.frames, seconds() - pass_start_,
                                fraction >= 0 ? std::optional(fraction) : std::nullopt, pass_};
        bulletin_.post(
            {input_name(options_), output_name(options_), device_, std::string(gauges_.stages.limit()), progress});
        if (observer.on_progress) observer.on_progress(progress);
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

    void open_pass() { current_ = std::make_unique<Pass>(options_, steward_, warnings_, stop_.get_token()); }

    [[nodiscard]] media::Track describe_video() const {
        media::Track video = current_->input.tracks()[media::video_track];
        if (needs_count(options_, current_->input))
            media::count_frames(options_.input, cut_of(options_), video, stop_.get_token());
        return video;
    }

    [[nodiscard]] PassPlanner plan_passes() const {
        const bool can_repeat =
            can_read_again(options_, current_->input) && !media::is_standard_stream(options_.output);
        if (!options_.size || options_.filters.preview) return {options_, can_repeat, std::nullopt};
        if (!can_repeat) throw std::runtime_error("--size needs an input that can be read again, not a pipe");
        const double room = room_for_video(options_, lineup_, aimed_size(*options_.size), stop_.get_token());
        return {options_, can_repeat, std::max(room, 1.0)};
    }

    Outcome run_pass(const Aim& aim, const Engine& engine, const media::Track& video) {
        media::Muxer muxer = writing(
            [&] { return media::Muxer(current_->output.path(), container_of(options_), current_->halt.get_token()); });
        Pipeline pipeline = reading([&] {
            return Pipeline({options_, filters_, overlays_, lineup_, engine, aim, current_->input, video, muxer,
                             warnings_, gauges_});
        });
        current_->report = pipeline.run(current_->halt);
        return pipeline.outcome();
    }

    std::unique_ptr<Pass> run_preview(const Engine& engine) {
        current_->report = write_preview({options_, filters_, overlays_, *engine.device, current_->input, warnings_},
                                         current_->output.path(), stop_.get_token());
        return std::move(current_);
    }

    std::unique_ptr<Pass> run_passes(PassPlanner& planner, const Engine& engine, const media::Track& video) {
        std::unique_ptr<Pass> best;
        while (true) {
            const Outcome outcome = run_pass(planner.aim(), engine, video);
            const PassPlanner::Verdict verdict = writing([&] { return planner.judge(outcome); });
            if (verdict.keep) best = std::move(current_);
            if (!verdict.repeat) return best;
            open_pass();
            gauges_.frames = 0;
            gauges_.fraction = -1;
            pass_start_ = seconds();
            ++pass_;
        }
    }

    Options options_;
    const EngineChooser& choose_;
    const Steward& steward_;
    Clock::time_point start_ = Clock::now();
    std::stop_source stop_;  // by the user
    media::Warnings warnings_;
    picture::Filters filters_;
    picture::OverlayMaker overlays_;
    Lineup lineup_;
    std::unique_ptr<Pass> current_;
    Gauges gauges_;
    std::atomic<int> pass_ = 1;
    std::atomic<double> pass_start_ = 0;
    std::string notice_;  // set, as is the device, before the gauges show that encoding has begun
    std::string device_;
    Bulletin bulletin_;
};

}  // namespace

Report transcode(const Options& options, const Observer& observer, const EngineChooser& choose,
                 const Steward& steward) {
    validate(options);
    Job job(options, choose, steward);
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
