#pragma once
#include <cstddef>

#include "compute/device.hpp"
#include "encoder/settings.hpp"

namespace warp264::encoder {

// How much the encoder holds at once. None of it changes the result.
struct MemoryPlan {
    size_t sources;              // pictures, from `send` to their packet
    size_t frames_under_way;     // from the start of their coding to their packet
    size_t frames_in_wavefront;  // of those, until they are binarised
    size_t batch_frames;         // that the lookahead waits for
    size_t block_bytes;          // to allocate at a time
};

// Throws std::runtime_error if the budget, or the free memory, is too small for pictures of this size.
MemoryPlan plan_memory(const compute::Device& device, const Settings& settings);

}  // namespace warp264::encoder
