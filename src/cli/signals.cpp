#include "cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace warp264::cli {
namespace {

std::atomic<int> caught_signal = 0;

}  // namespace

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

bool was_interrupted() { return caught_signal != 0; }

void die_if_interrupted() {
    if (!was_interrupted()) return;
    std::fflush(stdout);
    std::raise(caught_signal);
}

}  // namespace warp264::cli
