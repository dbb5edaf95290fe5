#include "picture/uploader.hpp"

namespace warp264::picture {
namespace {

constexpr size_t aligned(size_t bytes) { return (bytes + 15) / 16 * 16; }

// The driver copies one block of ordinary memory far sooner than its rows. So small a gap holds no page of its own.
bool is_one_block(const Uploader::Plane& plane) { return plane.pitch - plane.row_bytes <= 256; }

int pitch_of_copy(const Uploader::Plane& plane) {
    return is_one_block(plane) ? plane.pitch : int(aligned(plane.row_bytes));
}

size_t bytes_of_copy(const Uploader::Plane& plane) { return aligned(size_t{1} * pitch_of_copy(plane) * plane.rows); }

}  // namespace

void Uploader::upload(compute::Stream& stream, std::span<Plane> planes) {
    size_t bytes = 0;
    for (const Plane& plane : planes) bytes += bytes_of_copy(plane);
    uint8_t* next = memory_.reserve(bytes);
    for (Plane& plane : planes) {
        if (is_one_block(plane))
            stream.copy(next, plane.first, size_t{1} * plane.pitch * (plane.rows - 1) + plane.row_bytes);
        else
            stream.copy_rows(next, pitch_of_copy(plane), plane.first, plane.pitch, plane.row_bytes, plane.rows);
        plane.pitch = pitch_of_copy(plane);
        plane.first = next;
        next += bytes_of_copy(plane);
    }
}

}  // namespace warp264::picture
