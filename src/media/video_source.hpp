#pragma once
#include <optional>

#include "media/frame.hpp"
#include "media/planes.hpp"
#include "media/scaler.hpp"
#include "media/video_decoder.hpp"

namespace warp264::media {

struct Delivery {
    bool on_device = false;  // Leave NVDEC's pictures on the GPU when they need no conversion.
    bool upright = false;    // Apply the track's display matrix to the pictures.
};

// A track's frames, ready to encode: all in the format of the first, with rising times.
class VideoSource {
public:
    // Decodes the first frame, and throws if there is none.
    VideoSource(const Track& track, PacketSource packets, compute::Device& device, Delivery delivery,
                Warnings& warnings);

    [[nodiscard]] const h264::VideoFormat& format() const { return format_; }
    [[nodiscard]] Ratio time_base() const { return clock_.time_base(); }
    [[nodiscard]] bool uses_nvdec() const { return decoder_.uses_nvdec(); }

    std::optional<Frame> next();

private:
    Handle<AVFrame> conform(Handle<AVFrame> picture);

    VideoDecoder decoder_;
    Handle<AVFrame> first_;
    h264::VideoFormat format_;
    Scaler scaler_;
    FrameClock clock_;
    bool on_device_;
    bool has_timestamps_;
    std::optional<Orientation> orientation_;
};

}  // namespace warp264::media
