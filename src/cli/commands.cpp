#include "cli/commands.hpp"

#include <fmt/format.h>

namespace warp264::cli {
namespace {

struct Command {
    std::string_view name;
    std::string_view purpose;
    ExitStatus (*run)(Words, Console&);
};

const std::vector<Command> commands{
    {"run", "Run a program whose h264_nvenc is this encoder", run_command},
    {"batch", "Transcode many files, on one or several GPUs", batch_command},
    {"top", "Show the GPUs and the running jobs", top_command},
    {"bench", "Measure the speed and the cost on this machine, beside x264", bench_command},
};

}  // namespace

ExitStatus dispatch(Words words, Console& console) {
    for (const Command& command : commands)
        if (words.size() > 1 && command.name == words[1]) return command.run(words.subspan(1), console);
    return transcode_command(words, console);
}

std::string list_commands() {
    std::string lines;
    for (const Command& command : commands) lines += fmt::format("  warp264 {}: {}\n", command.name, command.purpose);
    return lines;
}

}  // namespace warp264::cli
