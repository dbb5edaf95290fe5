#include <cstdio>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "media/last_decoders.hpp"

namespace warp264::cli {
namespace {

ExitStatus run(Words words) {
    Console console;
    try {
        return dispatch(words, console);
    } catch (const job::UsageError& error) {
        console.complain(std::string(error.what()) + " (see --help)");
        return wrong_usage;
    } catch (const std::exception& error) {
        console.complain(error.what());
        return failed;
    }
}

}  // namespace
}  // namespace warp264::cli

int main(int argc, char** argv) {
    const int status = warp264::cli::run({argv, static_cast<size_t>(argc)});
    warp264::cli::die_if_interrupted();
    if (!warp264::media::has_decoders_left_open()) return status;
    std::fflush(nullptr);
    std::quick_exit(status);
}
