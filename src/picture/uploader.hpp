#pragma once
#include <span>

#include "compute/arena.hpp"

namespace warp264::picture {

// Copies a picture's planes from host memory to a device. Each picture overwrites the one before.
class Uploader {
public:
    struct Plane {
        const uint8_t* first;
        int pitch;
        int row_bytes;
        int rows;
    };

    explicit Uploader(compute::Arena& arena) : memory_(arena) {}

    // Queues the copies, and changes the planes to where they will be.
    void upload(compute::Stream& stream, std::span<Plane> planes);

private:
    compute::Reusable<uint8_t> memory_;
};

}  // namespace warp264::picture
