// Frames that a caller holds in an array.
#pragma once
#include <memory>

#include "compute/arena.hpp"
#include "media/frame.hpp"
#include "picture/filter_chain.hpp"
#include "picture/pixel_array.hpp"

namespace warp264::job {

struct FrameArray {
    picture::PixelSeries pictures;
    bool is_nv12 = false;    // It is then described as grey, with the chroma as further rows.
    std::optional<int> gpu;  // that holds it

    [[nodiscard]] int width() const { return pictures.first.width; }
    [[nodiscard]] int height() const { return is_nv12 ? pictures.first.height / 3 * 2 : pictures.first.height; }
};

// Of frames of this size, once they are 4:2:0.
h264::VideoFormat converted_format(int width, int height, h264::Ratio frame_rate);

// Makes frames of one size ready to encode on a device: limited-range BT.709, filtered.
class FrameConverter {
public:
    // Throws std::runtime_error if the filters do not suit the size.
    FrameConverter(compute::Device& device, int width, int height, h264::Ratio frame_rate,
                   const picture::Filters& filters = {}, const picture::OverlayMaker& overlay = {});

    // Of the results.
    [[nodiscard]] const h264::VideoFormat& format() const { return chain_.format(); }
    [[nodiscard]] int64_t device_bytes() const { return int64_t(converted_.bytes() + chain_.most_bytes()); }

    // Throws UsageError if the frames have another size, or lie on another device's GPU.
    void check(const FrameArray& frames) const;

    // Gives the video's next frame, whose time counts frames. It lasts until the next call.
    media::Frame convert(const FrameArray& frames, int64_t index);

    // Returns when the arrays so far have been read.
    void wait() { stream_->wait(); }

private:
    std::optional<picture::PixelArray> upload(const picture::PixelArray& pixels);
    picture::View convert_on_host(const picture::PixelArray& pixels, const h264::Colour& colour);
    picture::Surface to_nv12(const FrameArray& frames, int64_t index);

    compute::Device& device_;
    int width_;
    int height_;
    h264::VideoFormat unfiltered_;
    int64_t frames_ = 0;
    std::unique_ptr<compute::Device> cpu_ = compute::open_cpu();
    std::unique_ptr<compute::Stream> cpu_stream_ = cpu_->make_stream();
    std::vector<uint8_t> on_host_;
    compute::Arena arena_{device_};
    compute::Reusable<uint8_t> uploaded_{arena_};
    compute::Buffer<uint8_t> converted_;
    std::unique_ptr<compute::Stream> stream_;
    picture::FilterChain chain_;
};

}  // namespace warp264::job
