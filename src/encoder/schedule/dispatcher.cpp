#include "encoder/schedule/dispatcher.hpp"

#include "encoder/macroblock/workspace.hpp"

namespace warp264::encoder {

Dispatcher::Dispatcher(compute::Device& device, compute::Arena& arena, h264::Grid grid, size_t most_at_once,
                       bool needs_pictures)
    : buffers_([&arena, grid] {
          const size_t count = grid.count();
          return CodingBuffers{arena.take<h264::Macroblock>(count), arena.take<h264::Levels>(count),
                               arena.take<h264::Side>(count), arena.take<MacroblockState>(grid.rows),
                               arena.take<int>(count)};
      }),
      room_(most_at_once),
      wavefront_(device, needs_pictures) {}

size_t Dispatcher::coding_bytes(h264::Grid grid) {
    return grid.count() * (sizeof(h264::Macroblock) + sizeof(h264::Levels) + sizeof(h264::Side) + sizeof(int)) +
           grid.rows * sizeof(MacroblockState);
}

void Dispatcher::submit(TaskPointer task) {
    const std::lock_guard lock(mutex_);
    if (task->output) task->output->is_dispatched = false;
    (task->header.type == h264::SliceType::b ? others_ : anchors_).push_back(std::move(task));
    dispatch();
}

void Dispatcher::note_coded(size_t tasks) {
    const std::lock_guard lock(mutex_);
    room_ += tasks;
    dispatch();
}

void Dispatcher::dispatch() {
    for (; room_ > 0 && !(anchors_.empty() && others_.empty()); --room_) {
        const bool anchor_can_go =
            !anchors_.empty() && std::ranges::all_of(anchors_.front()->references, &ReferenceBuffers::is_dispatched);
        std::deque<TaskPointer>& queue = anchor_can_go ? anchors_ : others_;
        TaskPointer task = std::move(queue.front());
        queue.pop_front();
        if (task->output) task->output->is_dispatched = true;
        task->coding = buffers_.take();
        task->job.parked = task->coding->parked;
        task->job.macroblocks = task->coding->macroblocks;
        task->job.levels = task->coding->levels;
        task->job.bottoms = task->coding->bottoms;
        wavefront_.submit(std::move(task));
    }
}

}  // namespace warp264::encoder
