// Decodes a file as a transcode would, and does nothing else: no transcode can be faster.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "media/input.hpp"
#include "media/video_decoder.hpp"

namespace {

using namespace warp264;

void run(const std::string& file, bool on_cpu) {
    const auto device = on_cpu ? compute::open_cpu() : compute::open_cuda(0);
    media::Warnings warnings;
    media::Input input(file, warnings);
    media::VideoDecoder decoder(
        input.tracks()[media::video_track], [&] { return input.read_video(); }, *device, warnings);
    int64_t frames = 0;
    while (decoder.next()) ++frames;
    fmt::print("{}\n", nlohmann::json{{"frames", frames}, {"decoder", decoder.name()}}.dump());
}

}  // namespace

int main(int argc, char** argv) {
    std::string file;
    bool on_cpu = false;
    CLI::App app("Decodes a file's video and drops the pictures. Prints JSON.");
    app.add_option("FILE", file)->required();
    app.add_flag("--cpu", on_cpu, "Use the CPU, not the first GPU");
    CLI11_PARSE(app, argc, argv);
    try {
        run(file, on_cpu);
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
