// Sends raw NV12 frames from host memory through the C API, several times over, for bench/wide.py to time.
#include <warp264.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void check(warp264_status status) {
    if (status < 0) throw std::runtime_error(warp264_error());
}

size_t take_packets(warp264_encoder* encoder) {
    size_t bytes = 0;
    for (warp264_packet packet; warp264_receive(encoder, &packet) == WARP264_OK;) bytes += packet.size;
    return bytes;
}

void run(const std::string& file, int loops, const warp264_settings& settings) {
    std::vector<uint8_t> frames(std::filesystem::file_size(file));
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(frames.data()), std::ssize(frames));
    warp264_encoder* encoder = nullptr;
    check(warp264_open(&settings, &encoder));
    const size_t luma = size_t{1} * settings.width * settings.height;
    warp264_picture picture{};
    picture.format = WARP264_NV12;
    picture.pitches[0] = picture.pitches[1] = settings.width;
    size_t bytes = 0;
    for (int loop = 0; loop < loops; ++loop)
        for (size_t first = 0; first + luma * 3 / 2 <= frames.size(); first += luma * 3 / 2, ++picture.pts) {
            picture.planes[0] = &frames[first];
            picture.planes[1] = &frames[first + luma];
            check(warp264_send(encoder, &picture));
            bytes += take_packets(encoder);
        }
    check(warp264_finish(encoder));
    std::printf("%zu bytes\n", bytes + take_packets(encoder));
    warp264_close(encoder);
}

// They have the names of warp264's.
void add_options(CLI::App& app, warp264_settings& settings) {
    using Names = std::map<std::string, int>;
    const CLI::AsNumberWithUnit bits(Names{{"k", 1000}, {"M", 1'000'000}});
    app.add_option("--preset", settings.preset)
        ->transform(CLI::CheckedTransformer(Names{{"fast", WARP264_FAST}, {"slow", WARP264_SLOW}}));
    app.add_option("--profile", settings.profile)
        ->transform(CLI::CheckedTransformer(Names{{"baseline", WARP264_BASELINE}, {"main", WARP264_MAIN}}));
    app.add_option("--crf", settings.crf);
    app.add_option("--keyint", settings.keyframe_interval);
    app.add_option("--bframes", settings.b_frames);
    app.add_option("--bitrate", settings.bitrate)->transform(bits);
    app.add_option("--maxrate", settings.max_bitrate)->transform(bits);
    app.add_option("--bufsize", settings.buffer_bits)->transform(bits);
    app.add_flag("--cbr", settings.constant_bitrate);
    app.add_flag_callback("--low-delay", [&] { settings.max_delay = 0; });
}

}  // namespace

int main(int argc, char** argv) {
    std::string file, device;
    int loops = 1;
    warp264_settings settings;
    warp264_default_settings(&settings);
    CLI::App app("Encodes raw NV12 frames through the C API.");
    app.add_option("FILE", file)->required();
    app.add_option("WIDTH", settings.width)->required();
    app.add_option("HEIGHT", settings.height)->required();
    app.add_option("LOOPS", loops)->required();
    app.add_option("DEVICE", device, "cpu or cuda[:N]")->required();
    add_options(app, settings);
    CLI11_PARSE(app, argc, argv);
    try {
        settings.device = device == "cpu" ? WARP264_CPU : device == "cuda" ? 0 : std::stoi(device.substr(5));
        run(file, loops, settings);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
