#include "picture/motion_search.hpp"

#include "compute/launch.hpp"
#include "picture/fine_motion_kernel.hpp"

namespace warp264::picture {

void MotionSearch::run(compute::Stream& stream, std::vector<MotionJob>& jobs, int finest_level) {
    size_t per_job = 0;
    for (int level = finest_level; level < pyramid_levels; ++level) per_job += blocks_at(grid_, level).count();
    Match* next = matches_.reserve(per_job * jobs.size());
    for (MotionJob& job : jobs)
        for (int level = finest_level; level < pyramid_levels; ++level) {
            job.matches[level] = next;
            next += blocks_at(grid_, level).count();
        }
    const MotionJob* on_device = jobs_.upload(stream, jobs);
    const int count = static_cast<int>(jobs.size());
    const h264::Grid smallest = blocks_at(grid_, ScanMotionKernel::level);
    compute::launch(stream, count * smallest.count(), ScanMotionKernel{on_device, smallest});
    for (int level = pyramid_levels - 1; level >= std::max(finest_level, 1); --level)
        compute::launch(stream, count * CoarseMotionKernel::Numbering::warps_for(blocks_at(grid_, level)),
                        CoarseMotionKernel{on_device, grid_, level});
    if (finest_level == 0)
        compute::launch(stream, count * GangNumbering::warps_for(grid_), FineMotionKernel{on_device, grid_});
}

}  // namespace warp264::picture
