#pragma once
#include <vector>

#include "compute/device.hpp"

namespace warp264::compute {

// Beyond any number that warp::processor gives.
inline constexpr int most_processors = 256;

// The numbers of a GPU's multiprocessors, by the processing cluster (GPC) whose second instruction cache they share.
// Some may be missing, and before compute capability 9.0 all are.
std::vector<std::vector<int>> find_processor_groups(Device& device, Stream& stream);

}  // namespace warp264::compute
