#pragma once
#include <condition_variable>
#include <map>
#include <mutex>
#include <queue>

#include "compute/arena.hpp"
#include "compute/queue.hpp"
#include "compute/stopwatch.hpp"
#include "encoder/schedule/task.hpp"
#include "encoder/schedule/tickets.hpp"

namespace warp264::encoder {

struct RowState;

// The host's side of the ticket schedule. It merges the rows of all frames under way into one order, issues them
// just ahead of the warps, and passes on each task when its last row is done. The order changes the speed only.
class Wavefront {
public:
    Wavefront(compute::Device& device, compute::Arena& arena, compute::Queue<TaskPointer>& finished);

    // A task's references must have been submitted before it. At most WavefrontReport::slots may be under way.
    void submit(TaskPointer task);
    void close();
    void cancel();

    // Each needs a thread of its own, and returns after `close` once all tasks are done, or after `cancel`.
    void issue_tickets();
    void keep_warps_running();

    [[nodiscard]] double busy_seconds() const { return busy_.seconds(); }

private:
    struct NextRow {
        Step due;
        Ticket ticket;
        friend bool operator<(const NextRow& a, const NextRow& b) { return a.due > b.due; }
    };

    bool take_submitted();
    void admit(TaskPointer task);
    void top_up();
    bool retire_finished();
    void issue_until_done();

    const compute::Device& device_;
    compute::Queue<TaskPointer>& finished_;
    std::unique_ptr<compute::Stream> ticket_stream_;
    std::unique_ptr<compute::Stream> warp_stream_;
    int warps_;
    int seats_;
    uint64_t* seat_states_;
    RowState* parked_;
    FrameJob* jobs_;
    Ticket* ring_;
    TicketCounts* counts_;
    compute::Buffer<WavefrontReport> report_;
    compute::Stopwatch busy_;

    // These belong to the thread that issues tickets.
    std::map<uint16_t, TaskPointer> under_way_;  // by slot
    std::vector<uint16_t> free_slots_;
    std::priority_queue<NextRow> next_rows_;  // one for each frame that has rows without a ticket
    Step now_ = 0;
    uint32_t taken_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<TaskPointer> submitted_;
    uint32_t issued_ = 0;
    bool closed_ = false;
    bool cancelled_ = false;
    bool all_issued_ = false;
};

}  // namespace warp264::encoder
