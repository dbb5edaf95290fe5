#include "job/transcode.hpp"

#include <future>
#include <utility>

#include "job/blame.hpp"
#include "job/output_file.hpp"
#include "job/pipeline.hpp"
#include "job/stopwatch.hpp"

namespace warp264::job {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};

// Keeps the observer informed until the pipeline ends. Returns false as soon as the observer wants it stopped.
bool watch(Pipeline& pipeline, const Observer& observer, std::string notice, const Stopwatch& stopwatch) {
    for (bool ended = false; !ended;) {
        ended = pipeline.wait_for(poll_interval);
        if (observer.should_stop && observer.should_stop()) return false;
        if (!pipeline.is_encoding()) continue;  // Until then, a bad input should get its one line and no other.
        if (observer.on_notice && !notice.empty()) observer.on_notice(std::exchange(notice, {}));
        Progress progress = pipeline.progress();
        progress.seconds = stopwatch.seconds();
        if (observer.on_progress && !ended) observer.on_progress(progress);
    }
    return true;
}

}  // namespace

Report transcode(const Options& options, const Observer& observer) {
    const Stopwatch stopwatch;
    validate(options);
    // CUDA takes about 0.3 s to start, so the input is opened meanwhile.
    auto starting = std::async(std::launch::async, [&] { return choose_engine(options); });
    media::Warnings warnings;
    media::Input input = blaming(options.input, [&] { return media::Input(options.input, warnings); });
    const Engine engine = starting.get();
    const double startup_seconds = stopwatch.seconds();

    OutputFile output = blaming(options.output, [&] { return OutputFile(options); });
    Pipeline pipeline(options, engine, input, output.temporary_path(), warnings);
    if (!watch(pipeline, observer, engine.notice, stopwatch)) {
        output.discard();  // at once, in case the user does not wait for the stages to stop
        throw Cancelled();
    }
    Report report = pipeline.result();
    report.bytes = blaming(options.output, [&] { return output.commit(); });
    report.stages.insert(report.stages.begin(), {"start", startup_seconds});
    report.warnings = warnings.texts();
    report.damaged = warnings.damaged();
    report.seconds = stopwatch.seconds();
    return report;
}

}  // namespace warp264::job
