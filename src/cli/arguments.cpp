#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

namespace warp264::cli {
namespace {

template <class Target, class Parse>
void add_parsed(CLI::App& app, const char* name, const char* form, Target& target, Parse parse, const char* help) {
    const auto store = [&target, parse](const std::string& text) { target = parse(text); };
    app.add_option_function<std::string>(name, store, help)->type_name(form);
}

void add_options(CLI::App& app, job::Options& options) {
    const auto as_is = [](const std::string& text) { return text; };
    add_parsed(app, "IN", "FILE", options.input, as_is, "The video to read");
    add_parsed(app, "OUT", "FILE", options.output, as_is, "The file to write: .mp4, .m4v or .mkv");
    app.get_option("IN")->required();
    app.get_option("OUT")->required();
    add_parsed(app, "--crf", "N", options.crf, job::parse_crf, "Constant quality, from 1 (best) to 51; default 23");
    add_parsed(app, "--bitrate", "RATE", options.bitrate, job::parse_bitrate,
               "Average bits a second of the video, such as 800k or 4M, in place of --crf");
    add_parsed(app, "--preset", "NAME", options.preset, job::parse_preset, "fast, medium (default) or slow");
    add_parsed(app, "--tune", "NAME", options.tune, job::parse_tune, "visual (default), psnr or ssim");
    add_parsed(app, "--device", "NAME", options.device, job::parse_device,
               "cpu, cuda or cuda:N; default: the first GPU, if it is usable");
    add_parsed(app, "--encoder", "NAME", options.encoder, job::parse_encoder,
               "warp, x264, nvenc or qsv; default: warp on a GPU, else x264");
    app.add_flag("--overwrite", options.overwrite, "Replace OUT if it exists");
}

}  // namespace

std::optional<job::Options> parse_arguments(int argc, const char* const* argv, bool& json) {
    CLI::App app("Transcodes video to H.264 on the CUDA cores of an NVIDIA GPU.", "warp264");
    app.set_version_flag("--version", "warp264 " WARP264_VERSION);
    app.footer("Example: warp264 in.mkv out.mp4 --bitrate 4M\nExit status: 0 done, 1 failed, 2 wrong usage");
    // CLI11 stores values in the order in which the options were added.
    app.add_flag("--json", json, "Print the result as JSON on standard output");
    job::Options options;
    add_options(app, options);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw job::UsageError(error.what());
    }
    return options;
}

}  // namespace warp264::cli
