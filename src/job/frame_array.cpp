#include "job/frame_array.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/parse.hpp"

namespace warp264::job {
namespace {

constexpr h264::Colour bt709{.primaries = 1, .transfer = 1, .matrix = 1};

}  // namespace

h264::VideoFormat converted_format(int width, int height, h264::Ratio frame_rate) {
    return {.width = width + width % 2,
            .height = height + height % 2,
            .frame_rate = frame_rate,
            .pixel_aspect = {1, 1},
            .colour = bt709};
}

FrameConverter::FrameConverter(compute::Device& device, int width, int height, h264::Ratio frame_rate,
                               const picture::Filters& filters, const picture::OverlayMaker& overlay)
    : device_(device),
      width_(width),
      height_(height),
      unfiltered_(converted_format(width, height, frame_rate)),
      converted_(device, picture::nv12_bytes(width, unfiltered_.height / 2 * 3)),
      stream_(device.make_stream()),
      chain_(device, *stream_, {.format = unfiltered_, .orientation = {}, .filters = filters, .overlay = overlay}) {}

void FrameConverter::check(const FrameArray& frames) const {
    if (frames.width() != width_ || frames.height() != height_)
        throw UsageError(fmt::format("these frames are {}x{}, and the video is {}x{}", frames.width(), frames.height(),
                                     width_, height_));
    if (frames.gpu && device_.id() != fmt::format("cuda:{}", *frames.gpu))
        throw UsageError(fmt::format("these frames are on cuda:{}, and the video is encoded on the device {}",
                                     *frames.gpu, device_.id()));
}

// Copies the memory that the picture lies in: in one piece, or else in one for each channel. Gives nothing if much of
// that would not be the picture's.
std::optional<picture::PixelArray> FrameConverter::upload(const picture::PixelArray& pixels) {
    picture::PixelArray copy = pixels;
    std::vector<const uint8_t**> channels{&copy.colours[0], &copy.colours[1], &copy.colours[2]};
    if (copy.alpha != nullptr) channels.push_back(&copy.alpha);
    std::ranges::sort(channels, {}, [](const uint8_t** channel) { return *channel; });

    const ptrdiff_t across = (pixels.width - 1) * pixels.pixel_step, down = (pixels.height - 1) * pixels.row_step;
    const ptrdiff_t size = picture::bytes_of(pixels.type);
    const ptrdiff_t before = -std::min<ptrdiff_t>(across, 0) - std::min<ptrdiff_t>(down, 0);
    const ptrdiff_t channel_bytes = std::abs(across) + std::abs(down) + size;
    const ptrdiff_t all_bytes = *channels.back() - *channels.front() + channel_bytes;
    const bool is_one_piece = all_bytes <= std::ssize(channels) * channel_bytes;
    const ptrdiff_t bytes = is_one_piece ? all_bytes : std::ssize(channels) * channel_bytes;
    constexpr int most_samples_a_pixel = 6;
    if (bytes > most_samples_a_pixel * size * pixels.width * pixels.height) return std::nullopt;

    uint8_t* const uploaded = uploaded_.reserve(bytes);
    const uint8_t* lowest = *channels.front();
    if (is_one_piece) stream_->copy(uploaded, lowest - before, bytes);
    for (ptrdiff_t place = 0; const uint8_t** channel : channels) {
        uint8_t* to = uploaded + (is_one_piece ? *channel - lowest : place++ * channel_bytes);
        if (!is_one_piece) stream_->copy(to, *channel - before, channel_bytes);
        *channel = to + before;
    }
    return copy;
}

picture::View FrameConverter::convert_on_host(const picture::PixelArray& pixels, const h264::Colour& colour) {
    on_host_.resize(converted_.size());
    const picture::View view = picture::convert_to_nv12(*cpu_stream_, pixels, colour, on_host_.data());
    stream_->copy(converted_.data(), on_host_.data(), picture::nv12_bytes(width_, height_));
    return view;
}

picture::Surface FrameConverter::to_nv12(const FrameArray& frames, int64_t index) {
    // In full range, grey becomes luma unchanged. So that luma is a copy of the whole of an NV12 picture.
    const h264::Colour colour = frames.is_nv12 ? h264::Colour{.full_range = true} : bt709;
    const picture::PixelArray pixels = frames.pictures.first.moved(index * frames.pictures.step);
    const auto in_reach = device_.is_cuda() && !frames.gpu ? upload(pixels) : pixels;
    const picture::View view = in_reach ? picture::convert_to_nv12(*stream_, *in_reach, colour, converted_.data())
                                        : convert_on_host(pixels, colour);
    const int pitch = view.pitches[0];
    const uint8_t* chroma = converted_.data() + ptrdiff_t{unfiltered_.height} * pitch;
    return {.width = unfiltered_.width,
            .height = unfiltered_.height,
            .components = {{converted_.data(), pitch}, {chroma, pitch, 2}, {chroma + 1, pitch, 2}}};
}

media::Frame FrameConverter::convert(const FrameArray& frames, int64_t index) {
    const h264::Ratio rate = unfiltered_.frame_rate;
    chain_.take({to_nv12(frames, index), device_.is_cuda(), bt709});
    const picture::View pixels = chain_.give({.seconds = double(frames_) * rate.denominator / rate.numerator});
    return {pixels, {.pts = frames_++, .duration = 1}, pixels.on_device ? stream_.get() : nullptr, nullptr};
}

}  // namespace warp264::job
