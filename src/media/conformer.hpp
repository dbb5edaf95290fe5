#pragma once
#include "media/frame.hpp"
#include "media/scaler.hpp"
#include "picture/filter_chain.hpp"

namespace warp264::media {

// Brings decoded pictures of any kind to one size and colour, as progressive 8-bit 4:2:0 SDR. The device's filters do
// that for 4:2:0 of the right size; anything else passes through swscale on the host first. A picture whose
// shape on screen differs from the first one's gets black bars.
class Conformer {
public:
    // The size is that before the pictures are turned.
    Conformer(compute::Device& device, compute::Stream& stream, int width, int height,
              const picture::FilterChain::Plan& plan);

    Frame conform(Handle<AVFrame> picture, FrameTime time);

private:
    double widening_of(const AVFrame& picture);
    Handle<AVFrame> convert(const AVFrame& picture, const Scaler::Shape& target, double widening);

    compute::Stream& stream_;
    int width_;
    int height_;
    h264::Colour colour_;
    std::optional<double> first_aspect_;
    Scaler scaler_;
    picture::FilterChain filters_;
};

}  // namespace warp264::media
