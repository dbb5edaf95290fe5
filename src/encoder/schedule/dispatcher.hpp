#pragma once
#include <deque>
#include <mutex>

#include "compute/arena.hpp"
#include "compute/pool.hpp"
#include "encoder/schedule/wavefront.hpp"

namespace warp264::encoder {

// Gives tasks the buffers that they need until they are binarised, and passes them to the wavefront. I and P frames go
// first: each waits for the one before, and B-frames that started beside them would only hold memory while they waited
// too. Safe to share between threads.
class Dispatcher {
public:
    Dispatcher(compute::Device& device, compute::Arena& arena, h264::Grid grid, size_t most_at_once,
               bool needs_pictures);

    WavefrontClient& wavefront() { return wavefront_; }

    // Tasks come in coding order.
    void submit(TaskPointer task);
    void note_coded(size_t tasks);

    [[nodiscard]] static size_t coding_bytes(h264::Grid grid);

private:
    void dispatch();

    compute::Pool<CodingBuffers> buffers_;
    std::mutex mutex_;
    std::deque<TaskPointer> anchors_;
    std::deque<TaskPointer> others_;
    size_t room_;
    WavefrontClient wavefront_;
};

}  // namespace warp264::encoder
