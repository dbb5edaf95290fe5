// Sends raw NV12 frames from host memory through the C API, several times over, for bench/wide.py to time.
#include <warp264.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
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

void run(const char* file, int width, int height, int loops, const std::string& device) {
    std::vector<uint8_t> frames(std::filesystem::file_size(file));
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(frames.data()), std::ssize(frames));
    warp264_settings settings;
    warp264_default_settings(&settings);
    settings.width = width;
    settings.height = height;
    settings.device = device == "cpu" ? WARP264_CPU : device == "cuda" ? 0 : std::stoi(device.substr(5));
    warp264_encoder* encoder = nullptr;
    check(warp264_open(&settings, &encoder));
    const size_t luma = size_t{1} * width * height;
    warp264_picture picture{};
    picture.format = WARP264_NV12;
    picture.pitches[0] = picture.pitches[1] = width;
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

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 6) throw std::runtime_error("usage: warp264_api_speed FILE WIDTH HEIGHT LOOPS cpu|cuda[:N]");
        run(argv[1], std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]), argv[5]);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
