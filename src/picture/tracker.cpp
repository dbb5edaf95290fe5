#include "picture/tracker.hpp"

#include "picture/import_kernel.hpp"

namespace warp264::picture {

Tracker::Tracker(Workshop& shop, const h264::VideoFormat& format)
    : shop_(shop),
      grid_(h264::Grid::covering(format.width, format.height)),
      search_(shop.arena(2 * pyramid_levels * sizeof(Match) * grid_.count()), grid_) {
    for (Picture& picture : pictures_) picture = Picture::in(shop.take_cleared<uint8_t>(Picture::bytes(grid_)), grid_);
}

void Tracker::add(const Canvas& canvas) {
    ++added_;
    const ImportKernel kernel{canvas.surface().view(true), canvas.width, canvas.height, latest()};
    shop_.launch(kernel.warps(), kernel);
}

std::vector<MotionJob> Tracker::search(bool both_ways) {
    constexpr int distance = 2;  // which looks further than the encoder needs to between neighbours
    std::vector<MotionJob> jobs{{latest(), earlier(), distance, {}}};
    if (both_ways) jobs.push_back({earlier(), latest(), distance, {}});
    search_.run(shop_.stream(), jobs, 0);
    return jobs;
}

}  // namespace warp264::picture
