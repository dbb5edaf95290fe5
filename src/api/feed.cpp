#include "api/feed.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "compute/cuda_guest.hpp"
#include "picture/pixel_array.hpp"

namespace warp264::api {
namespace {

constexpr int pixel_bytes(PixelFormat format) { return format >= PixelFormat::rgbx ? 4 : 3; }

picture::PixelArray pixels_of(const Surface& surface, const h264::VideoFormat& format) {
    const int red = surface.format == PixelFormat::rgb || surface.format == PixelFormat::rgbx ? 0 : 2;
    const uint8_t* const first = surface.planes[0];
    return {.width = format.width,
            .height = format.height,
            .colours = {first + red, first + 1, first + 2 - red},
            .pixel_step = pixel_bytes(surface.format),
            .row_step = surface.pitches[0]};
}

}  // namespace

PlaneSize plane_size(PixelFormat format, int plane, int width, int height) {
    if (plane == 0) return {is_rgb(format) ? pixel_bytes(format) * width : width, height};
    if (format == PixelFormat::i420) return {width / 2, height / 2};
    return format == PixelFormat::nv12 && plane == 1 ? PlaneSize{width, height / 2} : PlaneSize{0, 0};
}

Feed::Feed(std::unique_ptr<compute::Device> device, const encoder::Settings& settings, int rgb_matrix,
           encoder::Output output)
    : device_(std::move(device)),
      format_(settings.format),
      stream_(device_->make_stream()),
      encoder_(*device_, settings, std::move(output)) {
    format_.colour.matrix = rgb_matrix;
}

void Feed::check(const Surface& surface) const {
    if (is_rgb(surface.format) && !converts_rgb_to(format_.colour.matrix))
        throw std::invalid_argument(fmt::format(
            "RGB needs the colour matrix 1 (BT.709), 5 or 6 (BT.601) or 9 (BT.2020), not {}", format_.colour.matrix));
    for (int plane = 0; plane < 3; ++plane) {
        const int least = plane_size(surface.format, plane, format_.width, format_.height).row_bytes;
        if (least == 0) continue;
        if (surface.planes[plane] == nullptr) throw std::invalid_argument(fmt::format("plane {} is null", plane));
        if (surface.pitches[plane] < least)
            throw std::invalid_argument(
                fmt::format("the pitch of plane {} must be at least {}, not {}", plane, least, surface.pitches[plane]));
    }
}

Surface Feed::upload(const Surface& surface) {
    std::vector<picture::Uploader::Plane> planes;
    for (int plane = 0; plane < 3; ++plane)
        if (const auto [bytes, rows] = plane_size(surface.format, plane, format_.width, format_.height); rows > 0)
            planes.push_back({surface.planes[plane], surface.pitches[plane], bytes, rows});
    uploader_.upload(*stream_, planes);
    Surface copy{.format = surface.format, .on_device = true};
    for (size_t plane = 0; plane < planes.size(); ++plane) {
        copy.planes[plane] = planes[plane].first;
        copy.pitches[plane] = planes[plane].pitch;
    }
    stream_->wait();  // The caller's memory may be pinned, and is then read later than the call that copies it.
    return copy;
}

picture::View Feed::view_of(const Surface& surface) {
    if (is_rgb(surface.format))
        return picture::convert_to_nv12(*stream_, pixels_of(surface, format_), format_.colour,
                                        converted_.reserve(picture::nv12_bytes(format_.width, format_.height)));
    using Layout = picture::View::Layout;
    return {surface.format == PixelFormat::nv12 ? Layout::nv12 : Layout::i420, device_->is_cuda(), surface.planes,
            surface.pitches};
}

void Feed::send(const Surface& surface, int64_t pts, int64_t duration, const encoder::Request& request) {
    check(surface);
    const bool is_shared = surface.on_device && device_->is_cuda();
    if (is_shared) {
        if (!borrowed_ || surface.cuda_stream != borrowed_handle_)
            borrowed_ = compute::borrow_cuda_stream(*device_, surface.cuda_stream);
        borrowed_handle_ = surface.cuda_stream;
        stream_->follow(*borrowed_);
    }
    const bool needs_upload = !surface.on_device && device_->is_cuda();
    encoder_.send(view_of(needs_upload ? upload(surface) : surface), pts, duration, stream_.get(), request);
    if (is_shared) borrowed_->follow(*stream_);
}

}  // namespace warp264::api
