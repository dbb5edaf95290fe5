#pragma once
#include <functional>

#include "compute/device.hpp"

namespace warp264::compute {

// How many CPUs this process may run on.
int usable_cpu_threads();

// Covers [0, count) with calls of run_range(first, end), `grain` items each, on a CPU stream's threads.
void run_on_threads(Stream& stream, int count, int grain, const std::function<void(int, int)>& run_range);

}  // namespace warp264::compute
