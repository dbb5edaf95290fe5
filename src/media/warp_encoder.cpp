#include "media/colour.hpp"
#include "media/video_encoder.hpp"

namespace warp264::media {
namespace {

Packet to_packet(const encoder::Packet& coded) {
    auto data = make_packet(coded.bytes);
    data->pts = coded.pts;
    data->dts = coded.dts;
    data->duration = coded.duration;
    data->flags = coded.keyframe ? AV_PKT_FLAG_KEY : 0;
    return {video_track, std::move(data)};
}

class WarpEncoder final : public VideoEncoder {
public:
    WarpEncoder(compute::Device& device, const encoder::Settings& settings, PacketSink sink)
        : format_(settings.format),
          encoder_(device, settings,
                   {.on_packet = [sink = std::move(sink)](encoder::Packet&& coded) { sink(to_packet(coded)); }}) {}

    [[nodiscard]] Handle<AVCodecParameters> parameters() const override {
        auto parameters = parameters_of(*describe_pictures(nullptr, format_));
        const std::vector<uint8_t>& headers = encoder_.parameter_sets();
        parameters->extradata = padded_copy(headers);
        parameters->extradata_size = static_cast<int>(headers.size());
        parameters->video_delay = encoder_.reorder_depth();
        return parameters;
    }

    void send(Frame frame) override {
        encoder_.send(frame.view(), frame.time.pts, frame.time.duration, frame.producer);
    }
    void finish() override { encoder_.finish(); }
    [[nodiscard]] std::vector<encoder::StageTime> stage_times() const override { return encoder_.stage_times(); }
    [[nodiscard]] std::shared_ptr<const encoder::Survey> survey() const override { return encoder_.survey(); }

private:
    h264::VideoFormat format_;
    encoder::Encoder encoder_;
};

}  // namespace

std::unique_ptr<VideoEncoder> open_warp_encoder(compute::Device& device, const encoder::Settings& settings,
                                                PacketSink sink) {
    return std::make_unique<WarpEncoder>(device, settings, std::move(sink));
}

}  // namespace warp264::media
