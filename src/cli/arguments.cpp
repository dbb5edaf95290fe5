#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <functional>

#include "media/byte_stream.hpp"

namespace warp264::cli {
namespace {

template <class Target, class Parse>
void add_parsed(CLI::App& app, const char* name, const char* form, Target& target, Parse parse, const char* help) {
    const auto store = [&target, parse](const std::string& text) { target = parse(text); };
    app.add_option_function<std::string>(name, store, help)->type_name(form);
}

void add_options(CLI::App& app, job::Options& options) {
    const auto as_is = [](const std::string& text) { return text; };
    add_parsed(app, "IN", "FILE", options.input, as_is, "The video to read, or - for standard input");
    add_parsed(app, "OUT", "FILE", options.output, as_is,
               "The file to write (.mp4, .m4v, .mkv, .ts, .h264), or - for standard output");
    app.get_option("IN")->required();
    app.get_option("OUT")->required();
    add_parsed(app, "--preset", "NAME", options.preset, job::parse_preset, "fast, medium (default) or slow");
    add_parsed(app, "--tune", "NAME", options.tune, job::parse_tune, "visual (default), psnr or ssim");
    add_parsed(app, "--device", "NAME", options.device, job::parse_device,
               "cpu, cuda or cuda:N; default: the first GPU, if it is usable");
    add_parsed(app, "--encoder", "NAME", options.encoder, job::parse_encoder,
               "warp, x264, nvenc, qsv or copy; default: warp on a GPU, else x264");
    add_parsed(app, "--gpu-memory", "SIZE", options.gpu_memory, job::parse_gpu_memory,
               "The most to use, such as 1G or 800M; default: by what is free");
}

void add_rate_options(CLI::App& app, job::Options& options) {
    add_parsed(app, "--crf", "N", options.crf, job::parse_crf, "Constant quality, from 1 (best) to 51; default 23");
    add_parsed(app, "--bitrate", "RATE", options.bitrate, std::bind_front(job::parse_bits, "bitrate"),
               "Average bits a second of the video, such as 800k or 4M, in place of --crf");
    add_parsed(app, "--size", "BYTES", options.size, job::parse_size,
               "The most that the whole file may take, such as 700M or 4.7G, in place of --crf");
    add_parsed(app, "--maxrate", "RATE", options.max_bitrate, std::bind_front(job::parse_bits, "maxrate"),
               "Bits a second at which a player's buffer fills; needs --bufsize");
    add_parsed(app, "--bufsize", "BITS", options.buffer_bits, std::bind_front(job::parse_bits, "bufsize"),
               "The size of that buffer, such as 8M");
    app.add_flag("--cbr", options.constant_bitrate, "Keep --bitrate constant, with filler where needed");
}

void add_stream_options(CLI::App& app, job::Options& options) {
    add_parsed(app, "--keyint", "N", options.keyframe_interval, std::bind_front(job::parse_frames, "keyint"),
               "The most frames from one keyframe to the next; default 250");
    add_parsed(app, "--bframes", "N", options.b_frames, std::bind_front(job::parse_frames, "bframes"),
               "The most B-frames in a row, from 0 to 7");
    add_parsed(app, "--profile", "NAME", options.profile, job::parse_profile, "baseline, main or high (default)");
    add_parsed(app, "--level", "N", options.level, job::parse_level,
               "From 1 to 6.2, such as 4.1; default: the lowest that suits the video");
}

void add_content_options(CLI::App& app, job::Options& options) {
    add_parsed(app, "--format", "NAME", options.format, job::parse_format,
               "mp4, mkv, ts or h264; default: by the name of OUT, or fragmented mp4 for -");
    add_parsed(app, "--start", "TIME", options.start, std::bind_front(job::parse_time, "start"),
               "Start with the first frame from this time on, such as 90 or 1:30.5");
    add_parsed(app, "--end", "TIME", options.end, std::bind_front(job::parse_time, "end"),
               "End with the last frame before this time of the input");
    app.add_flag("--keep-location", options.keep_location, "Keep the tag that says where the video was shot");
    app.add_flag("--overwrite", options.overwrite, "Replace OUT if it exists");
}

}  // namespace

std::optional<job::Options> parse_arguments(int argc, const char* const* argv, bool& json) {
    CLI::App app("Transcodes video to H.264 on the CUDA cores of an NVIDIA GPU.", "warp264");
    app.set_version_flag("--version", "warp264 " WARP264_VERSION);
    app.footer(
        "Example: warp264 in.mkv out.mp4 --bitrate 4M\nExit status: 0 done, 1 failed, 2 wrong usage, 3 done from a "
        "damaged input");
    // CLI11 stores values in the order in which the options were added.
    app.add_flag("--json", json, "Print the result as JSON on standard output");
    job::Options options;
    add_options(app, options);
    add_rate_options(app, options);
    add_stream_options(app, options);
    add_content_options(app, options);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw job::UsageError(error.what());
    }
    if (json && media::is_standard_stream(options.output))
        throw job::UsageError("--json needs standard output, so the video cannot go there");
    return options;
}

}  // namespace warp264::cli
