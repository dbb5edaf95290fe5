#include "encoder/schedule/frame_coder.hpp"

#include "compute/cpu_device.hpp"

namespace warp264::encoder {

FrameCoder::FrameCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                       size_t most_in_wavefront, bool with_reconstruction)
    : sequence_(sequence),
      writers_(std::min(compute::usable_cpu_threads(), device.is_cuda() ? 8 : 2)),
      coded_(size_t{8} * writers_),
      dispatcher_(device, arena, sequence.grid(), most_in_wavefront, with_reconstruction),
      entropy_coder_(device, arena, sequence, with_reconstruction) {}

void FrameCoder::start(compute::Crew& crew) {
    crew.start([this] { code_decided(); });
    for (int writer = 0; writer < writers_; ++writer) crew.start([this] { write_pictures(); });
}

void FrameCoder::cancel() {
    dispatcher_.wavefront().cancel();
    coded_.cancel();
}

void FrameCoder::code_decided() {
    constexpr size_t frames_at_once = 32;
    entropy_coder_.load_kernels();
    for (std::vector<TaskPointer> tasks; !(tasks = dispatcher_.wavefront().take_decided(frames_at_once)).empty();) {
        {
            const compute::Stopwatch::Lap lap(coding_);
            entropy_coder_.code(tasks);
        }
        dispatcher_.note_coded(tasks.size());
        for (TaskPointer& task : tasks) coded_.push(std::move(task));
    }
    coded_.close();
}

void FrameCoder::write_pictures() {
    while (const std::optional<TaskPointer> next = coded_.pop()) {
        Task& task = **next;
        {
            const compute::Stopwatch::Lap lap(writing_);
            task.result.bytes = h264::write_picture(sequence_, task.header, task.slices);
        }
        task.on_coded(std::move(task.result));
    }
}

std::vector<StageTime> FrameCoder::stage_times() {
    return {{"wavefront", dispatcher_.wavefront().busy_seconds()},
            {"entropy coding", coding_.seconds()},
            {"pack", writing_.seconds()}};
}

}  // namespace warp264::encoder
