#include "encoder/lookahead/scene_cuts.hpp"

#include "compute/launch.hpp"
#include "encoder/tuning.hpp"

namespace warp264::encoder {

std::vector<Change> ChangeMeter::measure(compute::Stream& stream, std::vector<picture::MotionJob> searches) {
    if (searches.empty()) return {};
    constexpr int level = ChangeKernel::level;
    search_.run(stream, searches, level);

    std::vector<ChangeKernel::Job> jobs;
    jobs.reserve(searches.size());
    for (const picture::MotionJob& search : searches)
        jobs.push_back({search.current.luma[level], search.matches[level]});
    std::vector<Change> changes(jobs.size());
    Change* on_device = changes_.upload(stream, changes);
    const h264::Grid blocks = picture::blocks_at(grid_, level);
    const int warps = compute::warps_for(blocks.count());
    compute::launch(stream, warps * static_cast<int>(jobs.size()),
                    ChangeKernel{jobs_.upload(stream, jobs), on_device, blocks, warps});
    compute::download(stream, on_device, changes);
    return changes;
}

int unpredicted_share_q8(const Change& change) {
    return static_cast<int>(int64_t{256} * change.capped_error / std::max(change.detail, 1));
}

bool is_scene_cut(const Change& before, const Change& change, const Change& after) {
    return unpredicted_share_q8(change) >= tuning::cut_error_share_q8 &&
           int64_t{16} * change.error >= int64_t{tuning::cut_error_rise_q4} * std::max(before.error, after.error);
}

}  // namespace warp264::encoder
