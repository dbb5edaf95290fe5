#include "encoder/schedule/task_builder.hpp"

#include <span>

#include "h264/cavlc.hpp"
#include "h264/interpolation.hpp"

namespace warp264::encoder {
namespace {

// The fewest macroblocks that hold all but a few stray vectors, with room for the search to go on.
int reach_for(std::span<const int> by_reach, int blocks) {
    int reach = static_cast<int>(by_reach.size()) - 1;
    for (int beyond = 0; reach > 0 && (beyond += by_reach[reach]) <= blocks / 256;) --reach;
    return reach + 2;
}

}  // namespace

TaskBuilder::TaskBuilder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                         const Effort& effort, bool with_reconstruction)
    : arena_(arena),
      stream_(device.make_stream()),
      grid_(sequence.grid()),
      profile_(sequence.profile),
      slice_rows_(std::min(sequence.slice_rows, grid_.rows)),
      vertical_mv_range_(sequence.level.vertical_mv_range),
      effort_(effort),
      with_reconstruction_(with_reconstruction),
      reference_pool_([this] {
          auto* samples = arena_.take<warp::Row>(h264::ReferencePicture::words(grid_));
          return ReferenceBuffers{h264::ReferencePicture::in(samples, grid_), arena_.take<uint8_t>(grid_.count())};
      }) {}

const BitCosts* TaskBuilder::costs_for(h264::SliceType type, int slice_qp) {
    const BitCosts*& known = costs_[{type, slice_qp}];
    if (known == nullptr) {
        const BitCosts costs = expected_bit_costs(type, slice_qp);
        auto* on_device = arena_.take<BitCosts>(1);
        stream_->copy(on_device, &costs, sizeof costs);
        stream_->wait();
        known = on_device;
    }
    return known;
}

void TaskBuilder::link_references(const FramePlan& plan, Task& task) const {
    FrameJob& job = task.job;
    for (int list = 0; list < 2; ++list) {
        job.slice.ref_count[list] = job.references.count[list] = static_cast<int>(plan.references[list].size());
        for (int ref = 0; const int64_t number : plan.references[list]) {
            const auto& buffers = task.references.emplace_back(marked_.at(number).buffers);
            job.references.pictures[list][ref] = buffers->picture;
            job.distances[list][ref] = static_cast<int>(std::abs(number - plan.number));
            if (list == 1 && ref == 0) job.colocated_still = buffers->still;
            ++ref;
        }
    }
    for (int before = 0; before < job.references.count[0]; ++before)
        for (int after = 0; after < job.references.count[1]; ++after)
            job.references.implicit_weight[before][after] =
                h264::implicit_weight(-job.distances[0][before], 0, job.distances[1][after]);
}

// Predicted vectors are medians of earlier ones, so they keep within any limits that hold for the whole frame.
void TaskBuilder::limit_motion(const FrameSummary& summary, Task& task) const {
    FrameJob& job = task.job;
    task.reach = {reach_for(summary.by_reach[0], grid_.count()), reach_for(summary.by_reach[1], grid_.count())};
    const int across = 4 * h264::horizontal_mv_range;
    const int down = 4 * std::min(vertical_mv_range_, h264::horizontal_mv_range);
    job.least_mv = h264::make_mv(-across, -down);
    job.most_mv = h264::make_mv(std::min(h264::farthest_right(task.reach.columns), across - 1),
                                std::min(h264::farthest_down(task.reach.rows), down - 1));
}

void TaskBuilder::update_references(const FramePlan& plan, const Task& task) {
    const h264::SliceHeader& header = plan.header;
    std::erase_if(marked_, [&](const auto& entry) {
        return header.type == h264::SliceType::i ||
               std::ranges::count(header.dropped, header.frame_number - entry.second.frame_number) > 0;
    });
    if (plan.is_reference) marked_[plan.number] = {header.frame_number, task.output};
}

TaskPointer TaskBuilder::build(const Frame& frame, int base_qp_q8) {
    auto task = std::make_unique<Task>();
    const FramePlan& plan = frame.plan;
    const int least_qp = profile_ == h264::Profile::baseline ? h264::least_cavlc_qp : 0;
    task->header = plan.header;
    task->header.qp =
        std::clamp((base_qp_q8 + frame.summary.qp_offset_sum_q8 / grid_.count() + 128) >> 8, least_qp, h264::max_qp);
    if (plan.is_reference || with_reconstruction_) task->output = reference_pool_.take();

    FrameJob& job = task->job;
    job.grid = grid_;
    job.slice.rows = slice_rows_;
    job.slice.type = plan.type();
    job.slice.allows_8x8 = profile_ == h264::Profile::high;
    job.effort = effort_.modes[static_cast<int>(plan.type())];
    job.least_qp = least_qp;
    job.base_qp_q8 = base_qp_q8;
    job.slice_qp = task->header.qp;
    job.costs = costs_for(plan.type(), job.slice_qp);
    const picture::Picture& source = frame.filtered ? *frame.filtered : frame.source->picture;
    job.source_luma = source.luma[0];
    job.source_chroma = source.chroma;
    job.references.weights = plan.header.weights;
    job.analysis = frame.source->blocks;
    job.is_reference = plan.is_reference;
    if (task->output) {
        job.output = task->output->picture;
        job.still = task->output->still;
    }
    link_references(plan, *task);
    limit_motion(frame.summary, *task);
    update_references(plan, *task);
    return task;
}

}  // namespace warp264::encoder
