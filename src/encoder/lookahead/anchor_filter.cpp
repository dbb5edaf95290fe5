#include "encoder/lookahead/anchor_filter.hpp"

#include <cmath>

#include "compute/launch.hpp"
#include "encoder/tuning.hpp"

namespace warp264::encoder {
namespace {

using Kernel = picture::TemporalFilterKernel;

// Differences well below the quantiser's step would be lost anyway.
int tolerance_q4(int base_qp_q8) {
    constexpr int usual_qp = 32;
    const double qp = std::min(base_qp_q8 / 256.0, 54.0);
    return 1 + static_cast<int>(tuning::filter_tolerance_q4 * std::exp2((qp - usual_qp) / 4));
}

}  // namespace

AnchorFilter::AnchorFilter(compute::Arena& arena, h264::Grid grid, const Effort& effort)
    : grid_(grid),
      radius_(effort.filter_radius),
      strength_q8_(effort.filter_strength_q8),
      keeps_grain_(effort.keeps_grain),
      search_(arena, grid),
      jobs_(arena),
      pictures_(
          [&arena, grid] { return picture::Picture::in(arena.take<uint8_t>(picture::Picture::bytes(grid)), grid); }) {}

void AnchorFilter::apply(compute::Stream& stream, Segment& segment, const std::deque<Frame>& later, int base_qp_q8) {
    const int64_t end = segment.back().coding_number + 1;
    for (const Frame& frame : segment) sources_[frame.plan.number] = frame.source;
    for (const Frame& frame : later)
        if (frame.plan.number < end + radius_) sources_[frame.plan.number] = frame.source;

    std::vector<picture::MotionJob> searches;
    std::vector<Kernel::Job> jobs;
    for (Frame& frame : segment) {
        const int64_t number = frame.plan.number;
        // A keyframe that the next one follows at once serves no other frame.
        const bool serves_others = frame.plan.type() != h264::SliceType::i ||
                                   (frame.outlooks().size() > 1 && frame.outlooks()[1].type != h264::SliceType::i);
        if (radius_ == 0 || frame.plan.depth > 0 || !serves_others || number < last_filtered_ + least_spacing) continue;
        last_filtered_ = number;
        frame.filtered = pictures_.take();
        Kernel::Job& job = jobs.emplace_back(Kernel::Job{frame.source->picture, *frame.filtered, 0, {}});
        for (auto near = sources_.lower_bound(number - radius_); near != sources_.upper_bound(number + radius_);
             ++near) {
            if (near->first == number) continue;
            const picture::Picture& picture = near->second->picture;
            job.neighbours[job.neighbour_count++] = {picture.luma[0], picture.chroma, nullptr, strength_q8_};
            searches.push_back({job.from, picture, static_cast<int>(std::abs(near->first - number)), {}});
        }
    }
    search_.run(stream, searches, 0);
    auto search = searches.begin();
    for (Kernel::Job& job : jobs)
        for (int n = 0; n < job.neighbour_count; ++n) job.neighbours[n].matches = search++->matches[0];
    compute::launch(stream, static_cast<int>(jobs.size()) * grid_.count(),
                    Kernel{jobs_.upload(stream, jobs), grid_, tolerance_q4(base_qp_q8), keeps_grain_});
    stream.wait();
    std::erase_if(sources_, [&](const auto& entry) { return entry.first < end - radius_ || entry.first >= end; });
}

}  // namespace warp264::encoder
