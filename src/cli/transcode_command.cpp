#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "cli/text.hpp"
#include "job/report_json.hpp"
#include "media/byte_stream.hpp"
#include "media/last_decoders.hpp"

namespace warp264::cli {
namespace {

Syntax syntax_for(job::Options& options, Console& console) {
    Syntax syntax{"warp264",
                  "Transcodes video to H.264 on the CUDA cores of an NVIDIA GPU.",
                  "Commands, each with its own --help:\n" + list_commands() +
                      "\nExample: warp264 in.mkv out.mp4 --bitrate 4M\n"
                      "Exit status: 0 done, 1 failed, 2 wrong usage, 3 done from a damaged input",
                  {
                      // First, so that a later mistake is reported in the right form.
                      {"--json", "", "Print the result as JSON on standard output", [&](auto) { console.json = true; }},
                      {.name = "IN",
                       .form = "FILE",
                       .help = "The video to read, or - for standard input",
                       .set = [&](auto text) { options.input = text; },
                       .required = true},
                      {.name = "OUT",
                       .form = "FILE",
                       .help = "The file to write (.mp4, .m4v, .mkv, .ts, .h264), or - for standard output",
                       .set = [&](auto text) { options.output = text; },
                       .required = true},
                  }};
    syntax.add_transcode_options([&](const job::NamedOption& named, auto text) { named.set(options, text); });
    return syntax;
}

// CUDA's queues to the GPU take longer to open and to close than they gain a short job. No other thread may run yet.
void spare_queues_if_short(const job::Options& options) {
    constexpr uintmax_t short_bytes = 16 << 20;
    std::error_code unknown;
    if (!media::is_standard_stream(options.input) && std::filesystem::file_size(options.input, unknown) <= short_bytes)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
}

}  // namespace

ExitStatus transcode_command(Words words, Console& console) {
    job::Options options;
    if (!parse(syntax_for(options, console), words)) return done;
    if (console.json && media::is_standard_stream(options.output))
        throw job::UsageError("--json needs standard output, so the video cannot go there");
    spare_queues_if_short(options);
    catch_signals();
    media::leave_last_decoders_open();
    const job::Observer observer{
        .on_notice = [&](const std::string& notice) { console.print("warp264: " + notice); },
        .on_progress = [&](const job::Progress& progress) { console.show(progress); },
        .should_stop = was_interrupted,
    };
    const job::Report report = job::transcode(options, observer);
    for (const std::string& warning : report.warnings)
        console.print("warp264: warning: " + job::input_name(options) + ": " + warning);
    console.print(summary_line(options, report));
    if (console.json) console.print_result(job::report_json(options, report));
    return report.damaged ? done_from_damaged_input : done;
}

}  // namespace warp264::cli
