#pragma once
#include <optional>

#include "media/track.hpp"
#include "picture/view.hpp"

namespace warp264::media {

// Brings pictures of any kind in host memory to one size, colour and 8-bit 4:2:0 layout, by swscale.
class Scaler {
public:
    Scaler(const h264::VideoFormat& target, picture::View::Layout layout);

    // Whether the size, range and matrix are the target's. The picture may be on the GPU.
    [[nodiscard]] bool matches(const AVFrame& picture) const;

    // Copies nothing if the picture is right as it is.
    Handle<AVFrame> convert(Handle<AVFrame> picture);

private:
    struct Source {
        int width, height, format, matrix;
        bool full_range;
        bool operator==(const Source&) const = default;
    };

    [[nodiscard]] Source describe(const AVFrame& picture) const;
    void prepare(const Source& source);

    h264::VideoFormat target_;
    int target_format_;
    std::optional<Source> prepared_for_;
    Handle<SwsContext> context_;
};

}  // namespace warp264::media
