#include "encoder/schedule/binariser.hpp"

#include <numeric>

#include "compute/launch.hpp"

namespace warp264::encoder {

Binariser::Binariser(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                     bool with_reconstruction)
    : format_(sequence.format),
      grid_(sequence.grid()),
      slices_(sequence.slices()),
      cabac_(sequence.uses_cabac()),
      with_reconstruction_(with_reconstruction),
      stream_(device.make_stream()),
      mapped_(device, compute::Memory::mapped),
      jobs_(arena),
      slice_ends_(mapped_),
      bins_(arena),
      staging_(mapped_) {}

void Binariser::binarise(std::span<TaskPointer> tasks) {
    std::vector<BinariseJob> jobs;
    for (const TaskPointer& task : tasks)
        jobs.push_back({task->job.slice, task->job.slice_qp, task->job.macroblocks, task->job.levels,
                        task->coding->bin_offsets, nullptr});
    const BinariseJob* on_device = jobs_.upload(*stream_, jobs);
    const int frames = static_cast<int>(jobs.size());
    const int warps = compute::warps_for(grid_.count());
    int* const ends = slice_ends_.reserve(size_t{1} * frames * slices_);
    compute::launch(*stream_, frames * warps, CountBinsKernel{on_device, grid_, warps, cabac_});
    compute::launch(*stream_, frames, PlaceBinsKernel{on_device, grid_, slices_, ends});
    stream_->wait();
    std::vector<int> totals;
    for (int frame = 0; frame < frames; ++frame) {
        tasks[frame]->slice_ends.assign(ends + frame * slices_, ends + (frame + 1) * slices_);
        totals.push_back(tasks[frame]->slice_ends.back());
    }

    constexpr int64_t bins_at_once = 8 << 20;  // Pinned memory is slow to get.
    for (int first = 0, end = 0; first < frames; first = end) {
        for (int64_t bins = totals[end++]; end < frames && (bins += totals[end]) <= bins_at_once;) ++end;
        fetch_bins(tasks.subspan(first, end - first), {jobs.begin() + first, jobs.begin() + end},
                   std::span(totals).subspan(first, end - first));
    }
    for (const TaskPointer& task : tasks) {
        if (with_reconstruction_) fetch_reconstruction(*task);
        task->coding.reset();
        task->output.reset();
    }
}

void Binariser::fetch_bins(std::span<TaskPointer> tasks, std::vector<BinariseJob> jobs, std::span<const int> totals) {
    const size_t count = std::accumulate(totals.begin(), totals.end(), size_t{0});
    h264::Bin* const bins = bins_.reserve(count);
    h264::Bin* const staged = staging_.reserve(count);
    for (size_t i = 0, first = 0; i < jobs.size(); first += totals[i++]) jobs[i].bins = bins + first;
    const int warps = compute::warps_for(grid_.count());
    compute::launch(*stream_, static_cast<int>(jobs.size()) * warps,
                    WriteBinsKernel{jobs_.upload(*stream_, jobs), grid_, warps, cabac_});
    stream_->copy(staged, bins, count * sizeof(h264::Bin));
    stream_->wait();
    for (size_t i = 0; i < jobs.size(); ++i) {
        const h264::Bin* first = staged + (jobs[i].bins - bins);
        tasks[i]->bins.assign(first, first + totals[i]);
    }
}

void Binariser::fetch_reconstruction(Task& task) {
    std::vector<warp::Row> words(h264::ReferencePicture::words(grid_));
    compute::download(*stream_, task.output->picture.luma.words, words);
    const auto picture = h264::ReferencePicture::in(words.data(), grid_);
    std::vector<uint8_t>& out = task.result.reconstruction;
    out.reserve(size_t{3} * format_.width * format_.height / 2);
    for (int y = 0; y < format_.height; ++y)
        for (int x = 0; x < format_.width; ++x) out.push_back(*picture.luma_at(x, y));
    for (int plane = 0; plane < 2; ++plane)
        for (int y = 0; y < format_.height / 2; ++y)
            for (int x = 0; x < format_.width / 2; ++x) out.push_back(*picture.chroma_at(plane, x, y));
}

}  // namespace warp264::encoder
