#include "encoder/schedule/frame_coder.hpp"

#include "compute/cpu_device.hpp"

namespace warp264::encoder {

FrameCoder::FrameCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                       bool with_reconstruction)
    : sequence_(sequence),
      writers_(std::min(compute::usable_cpu_threads(), device.is_cuda() ? 16 : 2)),
      decided_(WavefrontReport::slots),
      binarised_(size_t{4} * writers_),
      wavefront_(device, arena, decided_),
      binariser_(device, arena, sequence, with_reconstruction) {}

void FrameCoder::start(compute::Crew& crew) {
    crew.start([this] { wavefront_.issue_tickets(); });
    crew.start([this] { wavefront_.keep_warps_running(); });
    crew.start([this] { binarise_all(); });
    for (int writer = 0; writer < writers_; ++writer) crew.start([this] { write_slices(); });
}

void FrameCoder::cancel() {
    wavefront_.cancel();
    decided_.cancel();
    binarised_.cancel();
}

void FrameCoder::binarise_all() {
    constexpr size_t frames_at_once = 32;
    for (std::vector<TaskPointer> tasks; !(tasks = decided_.pop_some(frames_at_once)).empty();) {
        {
            const compute::Stopwatch::Lap lap(binarising_);
            binariser_.binarise(tasks);
        }
        for (TaskPointer& task : tasks) binarised_.push(std::move(task));
    }
    binarised_.close();
}

void FrameCoder::write_slices() {
    while (const std::optional<TaskPointer> next = binarised_.pop()) {
        Task& task = **next;
        {
            const compute::Stopwatch::Lap lap(writing_);
            task.result.bytes = h264::write_slice(sequence_, task.header, task.bins);
        }
        task.on_coded(std::move(task.result));
    }
}

std::vector<StageTime> FrameCoder::stage_times() const {
    return {{"wavefront", wavefront_.busy_seconds()},
            {"binarise", binarising_.seconds()},
            {"arithmetic coding", writing_.seconds()}};
}

}  // namespace warp264::encoder
