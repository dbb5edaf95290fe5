#pragma once
#include "encoder/packet_order.hpp"
#include "encoder/rate/rate_control.hpp"
#include "encoder/schedule/frame_coder.hpp"
#include "encoder/schedule/task_builder.hpp"

namespace warp264::encoder {

// Starts analysed frames at the QPs that rate control gives them, as room allows, and delivers their packets.
class Director {
public:
    Director(compute::Device& device, compute::Arena& arena, const Settings& settings, const h264::Sequence& sequence,
             const Effort& effort, Output output);

    FrameCoder& coder() { return coder_; }

    // Returns when the last segment has been started.
    void run(compute::Queue<Segment>& segments);
    void cancel();

private:
    void rehearse(const std::deque<Segment>& opening);
    void start(const Segment& segment);

    int64_t most_under_way_;
    bool reports_sizes_;
    RateControl rate_control_;
    compute::Queue<int64_t> sizes_;           // in bits, in coding order
    compute::Queue<std::pair<size_t, int64_t>> rehearsed_;  // a frame's place and its bits
    PacketOrder order_;
    TaskBuilder builder_;
    FrameCoder coder_;
};

}  // namespace warp264::encoder
