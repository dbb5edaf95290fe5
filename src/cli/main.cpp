#include <atomic>
#include <csignal>
#include <cstdio>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/json.hpp"
#include "cli/text.hpp"

namespace warp264::cli {
namespace {

enum ExitStatus { done = 0, failed = 1, wrong_usage = 2, done_from_damaged_input = 3 };

std::atomic<int> caught_signal = 0;

// The first signal lets the job clean up; a second one of the same kind ends the process.
void catch_signals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        if (action.sa_handler == SIG_IGN) continue;  // as under nohup
        action.sa_handler = [](int caught) { caught_signal = caught; };
        action.sa_flags = SA_RESETHAND | SA_RESTART;
        sigaction(number, &action, nullptr);
    }
    // These would end the process with the temporary file in place. Ignored, they are plain write errors.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

class Program {
public:
    ExitStatus run(int argc, const char* const* argv) {
        try {
            const auto options = parse_arguments(argc, argv, json_);
            return options ? transcode(*options) : done;
        } catch (const job::UsageError& error) {
            complain(std::string(error.what()) + " (see --help)");
            return wrong_usage;
        } catch (const std::exception& error) {
            complain(error.what());
            return failed;
        }
    }

private:
    ExitStatus transcode(const job::Options& options) {
        const job::Observer observer{
            .on_notice = [&](const std::string& notice) { console_.print("warp264: " + notice); },
            .on_progress = [&](const job::Progress& progress) { console_.show(progress); },
            .should_stop = [] { return caught_signal != 0; },
        };
        const job::Report report = job::transcode(options, observer);
        for (const std::string& warning : report.warnings)
            console_.print("warp264: warning: " + job::input_name(options) + ": " + warning);
        console_.print(summary_line(options, report));
        if (json_) std::puts(report_json(options, report).c_str());
        return report.damaged ? done_from_damaged_input : done;
    }

    void complain(const std::string& message) {
        console_.print("warp264: " + message);
        if (json_) std::puts(error_json(message).c_str());
    }

    Console console_;
    bool json_ = false;
};

}  // namespace
}  // namespace warp264::cli

int main(int argc, char** argv) {
    using namespace warp264::cli;
    catch_signals();
    const ExitStatus status = Program().run(argc, argv);
    if (caught_signal != 0) {
        // A shell leaves its loop only if the program dies of the signal.
        std::fflush(stdout);
        std::raise(caught_signal);
    }
    return status;
}
