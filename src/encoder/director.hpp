#pragma once
#include "encoder/ledger.hpp"
#include "encoder/memory_plan.hpp"
#include "encoder/rate/rate_control.hpp"
#include "encoder/schedule/frame_coder.hpp"
#include "encoder/schedule/task_builder.hpp"

namespace warp264::encoder {

// Starts analysed frames at the QPs that rate control gives them, as room allows, and again if they come out too large.
// When it hears of a rejection depends on timing. What it then does depends only on the frames up to that one.
class Director {
public:
    Director(compute::Device& device, compute::Arena& arena, const Settings& settings, const h264::Sequence& sequence,
             const Effort& effort, const MemoryPlan& memory, Output output);

    FrameCoder& coder() { return coder_; }

    void add(Segment segment) { segments_.push(std::move(segment)); }
    void end_input() { segments_.close(); }
    void cancel();

    // Needs a thread of its own. Returns when the last packet has been delivered.
    void run();

    [[nodiscard]] std::shared_ptr<const Survey> survey() const { return rate_control_.survey(); }

private:
    bool fetch();
    void rehearse();
    void start_frame();
    bool hear_verdict();
    void go_back();

    size_t most_under_way_;
    int64_t least_rehearsed_;
    RateControl rate_control_;
    TaskBuilder builder_;
    compute::Queue<Segment> segments_{SIZE_MAX};                     // The pool of sources bounds it.
    compute::Queue<std::pair<size_t, double>> rehearsed_{SIZE_MAX};  // a frame's place and its bits
    std::deque<Frame> pending_;
    Ledger ledger_;
    FrameCoder coder_;
};

}  // namespace warp264::encoder
