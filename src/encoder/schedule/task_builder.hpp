#pragma once
#include <map>

#include "compute/arena.hpp"
#include "compute/pool.hpp"
#include "encoder/schedule/task.hpp"

namespace warp264::encoder {

// Gives frames, in coding order, their references and their jobs for the wavefront. It must outlive its tasks.
class TaskBuilder {
public:
    TaskBuilder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence, const Effort& effort,
                bool with_reconstruction);

    struct Marked {
        int frame_number;
        std::shared_ptr<ReferenceBuffers> buffers;
    };
    using References = std::map<int64_t, Marked>;  // by frame

    TaskPointer build(const Frame& frame, int base_qp_q8);

    // With these, building can go back to the frame that was next.
    [[nodiscard]] const References& references() const { return marked_; }
    void restore(References references) { marked_ = std::move(references); }

private:
    const BitCosts* costs_for(h264::SliceType type, int slice_qp);
    void link_references(const FramePlan& plan, Task& task) const;
    void limit_motion(const FrameSummary& summary, Task& task) const;
    void update_references(const FramePlan& plan, const Task& task);

    compute::Arena& arena_;
    std::unique_ptr<compute::Stream> stream_;
    h264::Grid grid_;
    h264::Profile profile_;
    int slice_rows_;
    int vertical_mv_range_;
    Effort effort_;
    bool with_reconstruction_;
    std::map<std::pair<h264::SliceType, int>, const BitCosts*> costs_;
    compute::Pool<ReferenceBuffers> reference_pool_;
    References marked_;
};

}  // namespace warp264::encoder
