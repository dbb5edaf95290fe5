#include "round_trip.hpp"

#include <cmath>
#include <cstring>
#include <stdexcept>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/imgutils.h>
}

namespace warp264::test {
namespace {

template <auto free_function, class T>
auto owned(T* object) {
    const auto release = [](T* pointer) { free_function(&pointer); };
    return std::unique_ptr<T, decltype(release)>(object, release);
}

void require(bool condition, const char* failure) {
    if (!condition) throw std::runtime_error(failure);
}

void receive_frames(AVCodecContext& decoder, Decoded& decoded) {
    const auto frame = owned<av_frame_free>(av_frame_alloc());
    while (avcodec_receive_frame(&decoder, frame.get()) == 0) {
        require(frame->decode_error_flags == 0 && (frame->flags & AV_FRAME_FLAG_CORRUPT) == 0,
                "FFmpeg concealed an error");
        Image& image = decoded.frames.emplace_back(size_t{3} * frame->width * frame->height / 2);
        av_image_copy_to_buffer(image.data(), int(image.size()), frame->data, frame->linesize, AV_PIX_FMT_YUV420P,
                                frame->width, frame->height, 1);
        decoded.times.push_back(frame->pts);
        decoded.level = decoder.level;
        decoded.format = {
            .width = frame->width,
            .height = frame->height,
            .frame_rate = {decoder.framerate.num, decoder.framerate.den},
            .pixel_aspect = {frame->sample_aspect_ratio.num, frame->sample_aspect_ratio.den},
            .colour = {frame->color_primaries, frame->color_trc, frame->colorspace,
                       frame->color_range == AVCOL_RANGE_JPEG, frame->chroma_location - 1},
        };
    }
}

}  // namespace

std::vector<uint8_t> Coded::bytes() const {
    std::vector<uint8_t> all = parameter_sets;
    for (const encoder::Packet& packet : packets) all.insert(all.end(), packet.bytes.begin(), packet.bytes.end());
    return all;
}

encoder::Settings settings_for(const Footage& footage) {
    encoder::Settings settings;
    settings.format.width = footage.width;
    settings.format.height = footage.height;
    return settings;
}

Coded encode(compute::Device& device, const encoder::Settings& settings, const Footage& footage,
             bool with_reconstruction) {
    Coded coded;
    encoder::Encoder encoder(
        device, settings,
        {[&](encoder::Packet&& packet) { coded.packets.push_back(std::move(packet)); }, with_reconstruction});
    coded.parameter_sets = encoder.parameter_sets();
    for (size_t frame = 0; frame < footage.frames.size(); ++frame) encoder.send(footage.view(frame), int64_t(frame), 1);
    encoder.finish();
    coded.survey = encoder.survey();
    return coded;
}

Decoded decode(const Coded& coded) {
    const AVCodec* codec = avcodec_find_decoder(AV_CODEC_ID_H264);
    const auto decoder = owned<avcodec_free_context>(avcodec_alloc_context3(codec));
    decoder->err_recognition = AV_EF_EXPLODE | AV_EF_BITSTREAM | AV_EF_BUFFER | AV_EF_CAREFUL | AV_EF_COMPLIANT;
    require(avcodec_open2(decoder.get(), codec, nullptr) == 0, "FFmpeg has no H.264 decoder");
    Decoded decoded;
    for (const encoder::Packet& ours : coded.packets) {
        std::vector<uint8_t> bytes = ours.keyframe ? coded.parameter_sets : std::vector<uint8_t>();
        bytes.insert(bytes.end(), ours.bytes.begin(), ours.bytes.end());
        const auto packet = owned<av_packet_free>(av_packet_alloc());
        require(av_new_packet(packet.get(), int(bytes.size())) == 0, "out of memory");
        std::memcpy(packet->data, bytes.data(), bytes.size());
        packet->pts = ours.pts;
        require(avcodec_send_packet(decoder.get(), packet.get()) == 0, "FFmpeg refused a packet");
        receive_frames(*decoder, decoded);
    }
    avcodec_send_packet(decoder.get(), nullptr);
    receive_frames(*decoder, decoded);
    return decoded;
}

double luma_psnr(const Footage& footage, const std::vector<Image>& frames) {
    const size_t pixels = size_t(footage.width) * footage.height;
    double squares = 1;
    for (size_t frame = 0; frame < footage.frames.size(); ++frame)
        for (size_t i = 0; i < pixels; ++i) squares += std::pow(footage.frames[frame][i] - frames.at(frame)[i], 2);
    return 10 * std::log10(255.0 * 255 * double(pixels * footage.frames.size()) / squares);
}

std::unique_ptr<compute::Device> gpu_if_any() {
    try {
        return compute::open_cuda(0);
    } catch (const std::runtime_error&) {
        return nullptr;
    }
}

}  // namespace warp264::test
