#include "encoder/schedule/frame_coder.hpp"

#include "compute/cpu_device.hpp"

namespace warp264::encoder {

FrameCoder::FrameCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                       size_t most_in_wavefront, bool with_reconstruction)
    : sequence_(sequence),
      writers_(std::min(compute::usable_cpu_threads(), device.is_cuda() ? 8 : 2)),
      binarised_(size_t{8} * writers_),
      dispatcher_(device, arena, sequence.grid(), most_in_wavefront, with_reconstruction),
      binariser_(device, arena, sequence, with_reconstruction) {}

void FrameCoder::start(compute::Crew& crew) {
    crew.start([this] { binarise_all(); });
    for (int writer = 0; writer < writers_; ++writer) crew.start([this] { write_pictures(); });
}

void FrameCoder::cancel() {
    dispatcher_.wavefront().cancel();
    binarised_.cancel();
}

void FrameCoder::binarise_all() {
    constexpr size_t frames_at_once = 32;
    binariser_.load_kernels();
    for (std::vector<TaskPointer> tasks; !(tasks = dispatcher_.wavefront().take_decided(frames_at_once)).empty();) {
        {
            const compute::Stopwatch::Lap lap(binarising_);
            binariser_.binarise(tasks);
        }
        dispatcher_.note_binarised(tasks.size());
        for (TaskPointer& task : tasks) binarised_.push(std::move(task));
    }
    binarised_.close();
}

void FrameCoder::write_pictures() {
    while (const std::optional<TaskPointer> next = binarised_.pop()) {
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
            {"entropy coding", binarising_.seconds()},
            {"pack", writing_.seconds()}};
}

}  // namespace warp264::encoder
