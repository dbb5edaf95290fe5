#include "encoder/entropy/entropy_coder.hpp"

#include "compute/launch.hpp"

namespace warp264::encoder {

EntropyCoder::EntropyCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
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
      staging_(mapped_),
      coder_(arena, mapped_) {}

void EntropyCoder::load_kernels() {
    compute::load<CountBinsKernel, PlaceBinsKernel, WriteBinsKernel>(*stream_);
    if (cabac_) ArithmeticCoder::load_kernels(*stream_);
}

void EntropyCoder::code(std::span<TaskPointer> tasks) {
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

    constexpr int64_t bins_at_once = 4 << 20;  // Each takes 8 bytes on the device, and 2 of pinned memory.
    const auto total = [&](int frame) { return ends[(frame + 1) * slices_ - 1]; };
    for (int first = 0, end = 0; first < frames; first = end) {
        for (int64_t bins = total(end++); end < frames && (bins += total(end)) <= bins_at_once;) ++end;
        fetch_slices(tasks.subspan(first, end - first), std::span(jobs).subspan(first, end - first),
                     ends + first * slices_);
    }
    for (const TaskPointer& task : tasks) {
        if (with_reconstruction_) fetch_reconstruction(*task);
        task->coding.reset();
        task->output.reset();
    }
}

void EntropyCoder::fetch_slices(std::span<TaskPointer> tasks, std::span<BinariseJob> jobs, const int* slice_ends) {
    std::vector<ArithmeticCoder::Slice> slices;
    for (const TaskPointer& task : tasks) {
        const int before = slices.empty() ? 0 : slices.back().end;
        for (int slice = 0; slice < slices_; ++slice)
            slices.push_back({before + *slice_ends++, task->header.type, task->header.qp});
    }
    h264::Bin* const bins = bins_.reserve(slices.back().end);
    for (size_t i = 0; i < jobs.size(); ++i) jobs[i].bins = bins + (i == 0 ? 0 : slices[i * slices_ - 1].end);
    const int warps = compute::warps_for(grid_.count());
    compute::launch(*stream_, static_cast<int>(jobs.size()) * warps,
                    WriteBinsKernel{jobs_.upload(*stream_, {jobs.begin(), jobs.end()}), grid_, warps, cabac_});
    std::vector<h264::SliceData> data = cabac_ ? coder_.code(*stream_, bins, slices) : fetch_codes(bins, slices);
    for (size_t slice = 0; slice < data.size(); ++slice)
        tasks[slice / slices_]->slices.push_back(std::move(data[slice]));
}

std::vector<h264::SliceData> EntropyCoder::fetch_codes(const h264::Bin* bins,
                                                       std::span<const ArithmeticCoder::Slice> slices) {
    h264::Bin* const staged = staging_.reserve(slices.back().end);
    stream_->copy(staged, bins, slices.back().end * sizeof(h264::Bin));
    stream_->wait();
    std::vector<h264::SliceData> data(slices.size());
    for (size_t slice = 0; slice < slices.size(); ++slice)
        data[slice].codes.assign(staged + (slice == 0 ? 0 : slices[slice - 1].end), staged + slices[slice].end);
    return data;
}

void EntropyCoder::fetch_reconstruction(Task& task) {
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
