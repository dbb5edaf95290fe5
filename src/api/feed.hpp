#pragma once
#include <array>
#include <memory>

#include "encoder/encoder.hpp"
#include "picture/uploader.hpp"

namespace warp264::api {

// The RGB formats name their bytes in order; x is unused.
enum class PixelFormat { i420, nv12, rgb, bgr, rgbx, bgrx };

constexpr bool is_rgb(PixelFormat format) { return format >= PixelFormat::rgb; }

// Whether RGB can be converted to a stream with this matrix of ITU-T H.273.
constexpr bool converts_rgb_to(int matrix) { return matrix == 1 || matrix == 5 || matrix == 6 || matrix == 9; }

// A picture as another program holds it.
struct Surface {
    PixelFormat format = PixelFormat::i420;
    bool on_device = false;
    void* cuda_stream = nullptr;  // on which a picture on the device is made; null is the legacy default stream
    std::array<const uint8_t*, 3> planes{};
    std::array<int, 3> pitches{};
};

struct PlaneSize {
    int row_bytes, rows;
};

// Nothing for a plane that the format lacks.
PlaneSize plane_size(PixelFormat format, int plane, int width, int height);

// An encoder with a device of its own, which takes other programs' pictures. It may change the calling thread's CUDA
// context.
class Feed {
public:
    // RGB is converted by `rgb_matrix`, whatever the stream declares.
    Feed(std::unique_ptr<compute::Device> device, const encoder::Settings& settings, int rgb_matrix,
         encoder::Output output);

    encoder::Encoder& encoder() { return encoder_; }
    [[nodiscard]] const encoder::Encoder& encoder() const { return encoder_; }

    // Throws std::invalid_argument if `send` would refuse it.
    void check(const Surface& surface) const;

    // Like Encoder::send. A host picture has been read on return, and a device picture is read in its stream's order.
    void send(const Surface& surface, int64_t pts, int64_t duration, const encoder::Request& request);

private:
    Surface upload(const Surface& surface);
    picture::View view_of(const Surface& surface);

    std::unique_ptr<compute::Device> device_;
    h264::VideoFormat format_;  // with the matrix for RGB
    compute::Arena arena_{*device_};
    picture::Uploader uploader_{arena_};
    compute::Reusable<uint8_t> converted_{arena_};
    std::unique_ptr<compute::Stream> stream_;
    std::unique_ptr<compute::Stream> borrowed_;
    void* borrowed_handle_ = nullptr;
    encoder::Encoder encoder_;
};

}  // namespace warp264::api
