#pragma once
#include "compute/crew.hpp"
#include "compute/stopwatch.hpp"
#include "encoder/encoder.hpp"
#include "encoder/entropy/entropy_coder.hpp"
#include "encoder/schedule/dispatcher.hpp"

namespace warp264::encoder {

// Turns tasks into bytes: the wavefront, entropy coding and the writing of NAL units, each on threads of its own.
class FrameCoder {
public:
    FrameCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence, size_t most_in_wavefront,
               bool with_reconstruction);

    // The crew's threads end after `close`, which must wait until all tasks are done, or after `cancel`.
    void start(compute::Crew& crew);

    void submit(TaskPointer task) { dispatcher_.submit(std::move(task)); }
    void close() { dispatcher_.wavefront().close(); }
    void cancel();

    [[nodiscard]] std::vector<StageTime> stage_times();

private:
    void code_decided();
    void write_pictures();

    h264::Sequence sequence_;
    int writers_;
    compute::Queue<TaskPointer> coded_;
    Dispatcher dispatcher_;
    EntropyCoder entropy_coder_;
    compute::Stopwatch coding_;
    compute::Stopwatch writing_;
};

}  // namespace warp264::encoder
