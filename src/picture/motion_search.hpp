#pragma once
#include <vector>

#include "compute/arena.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::picture {

// Finds the motion of many pairs of pictures at once.
class MotionSearch {
public:
    MotionSearch(compute::Arena& arena, h264::Grid grid) : grid_(grid), jobs_(arena), matches_(arena) {}

    // Fills in each job's `matches` and queues the search, down to `finest_level`.
    // The matches last until the next call.
    void run(compute::Stream& stream, std::vector<MotionJob>& jobs, int finest_level);

private:
    h264::Grid grid_;
    compute::Reusable<MotionJob> jobs_;
    compute::Reusable<Match> matches_;
};

}  // namespace warp264::picture
