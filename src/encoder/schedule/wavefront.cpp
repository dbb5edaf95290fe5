#include "encoder/schedule/wavefront.hpp"

#include <atomic>
#include <chrono>
#include <numeric>
#include <utility>

#include "compute/launch.hpp"
#include "encoder/schedule/wavefront_kernel.hpp"

namespace warp264::encoder {
namespace {

using namespace std::chrono_literals;

// Two would do if all macroblocks took equally long.
constexpr Step steps_per_row = 3;

// Enough that rows which wait do not keep others that could run from starting.
constexpr int seats_per_warp = 4;

// Fewer warps than fit, which leaves room for the other stages' kernels.
constexpr int teams_per_processor = 1;
constexpr int warps_per_team = 20;

constexpr TeamPolicy team_policy{
    .looks = 8, .p_teams = 3, .i_teams = 20, .light_load = 14, .quorum = 10, .most_passes = 3};

constexpr auto poll_interval = 250us;
constexpr auto patience = 120s;

}  // namespace

Wavefront::Wavefront(compute::Device& device, compute::Arena& arena, compute::Queue<TaskPointer>& finished)
    : device_(device),
      finished_(finished),
      ticket_stream_(device.make_stream()),
      warp_stream_(device.make_stream()),
      warps_(device.processors() * (device.is_cuda() ? teams_per_processor * warps_per_team : 1)),
      seats_(compute::warps_for(warps_ * seats_per_warp) * warp::width),
      seat_states_(arena.take<uint64_t>(seats_)),
      parked_(arena.take<RowState>(seats_)),
      jobs_(arena.take<FrameJob>(WavefrontReport::slots)),
      ring_(arena.take<Ticket>(Ticket::ring_size)),
      counts_(arena.take<TicketCounts>(1)),
      report_(device, 1, compute::Memory::mapped),
      free_slots_(WavefrontReport::slots) {
    report_[0] = {};
    std::iota(free_slots_.begin(), free_slots_.end(), 0);
    ticket_stream_->clear(seat_states_, seats_ * sizeof *seat_states_);
    ticket_stream_->clear(counts_, sizeof *counts_);
    ticket_stream_->wait();
}

void Wavefront::submit(TaskPointer task) {
    const std::lock_guard lock(mutex_);
    submitted_.push_back(std::move(task));
    changed_.notify_all();
}

void Wavefront::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
}

void Wavefront::cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    changed_.notify_all();
}

// Returns false when there is nothing more to do.
bool Wavefront::take_submitted() {
    std::unique_lock lock(mutex_);
    const auto has_news = [&] { return cancelled_ || !submitted_.empty(); };
    if (under_way_.empty())
        changed_.wait(lock, [&] { return has_news() || closed_; });
    else
        changed_.wait_for(lock, poll_interval, has_news);
    if (cancelled_) throw compute::Cancelled();
    std::vector<TaskPointer> tasks = std::exchange(submitted_, {});
    lock.unlock();
    for (TaskPointer& task : tasks) admit(std::move(task));
    return !under_way_.empty();
}

void Wavefront::admit(TaskPointer task) {
    FrameJob& job = task->job;
    Step start = now_;
    for (const auto& reference : task->references)
        start = std::max(start, reference->start + steps_per_row * job.reach.rows + job.reach.columns + 1);
    if (task->output) task->output->start = start;
    const uint16_t slot = free_slots_.back();
    free_slots_.pop_back();
    job.done = &report_[0].frame_done[slot];
    // Unlike `clear`, a copy needs no room among the kernels.
    const std::vector<int> zeros(job.grid.rows);
    ticket_stream_->copy(job.progress, zeros.data(), zeros.size() * sizeof(int));
    ticket_stream_->copy(jobs_ + slot, &job, sizeof job);
    next_rows_.push({start, {slot, 0}});
    under_way_[slot] = std::move(task);
}

// Tickets are issued late, so that frames which come in the meantime can still take their turn among these.
void Wavefront::top_up() {
    constexpr uint32_t run = WavefrontReport::tickets_per_report;
    while (std::atomic_ref(report_[0].taken_report(taken_ + run)).load() == taken_ + run) taken_ += run;
    const uint32_t reserve = std::max<uint32_t>(warps_, 4 * WavefrontReport::tickets_per_report);
    const uint32_t untaken = issued_ - taken_;
    if (untaken > reserve / 2 || next_rows_.empty()) return;
    const uint32_t first = issued_ % Ticket::ring_size;
    std::vector<Ticket> tickets;
    while (tickets.size() < std::min(reserve - untaken, Ticket::ring_size - first) && !next_rows_.empty()) {
        NextRow next = next_rows_.top();
        next_rows_.pop();
        tickets.push_back(next.ticket);
        now_ = next.due;
        next.due += steps_per_row;
        if (++next.ticket.row < under_way_.at(next.ticket.slot)->job.grid.rows) next_rows_.push(next);
    }
    const uint32_t issued = issued_ + static_cast<uint32_t>(tickets.size());
    ticket_stream_->copy(ring_ + first, tickets.data(), tickets.size() * sizeof(Ticket));
    ticket_stream_->signal(&counts_->issued, issued);
    ticket_stream_->wait();
    const std::lock_guard lock(mutex_);
    issued_ = issued;
    changed_.notify_all();
}

bool Wavefront::retire_finished() {
    for (auto& [slot, task] : under_way_) {
        const std::atomic_ref done(report_[0].frame_done[slot]);
        if (done.load() == 0) continue;
        done.store(0);
        task->references.clear();
        finished_.push(std::move(task));
        free_slots_.push_back(slot);
    }
    return std::erase_if(under_way_, [](const auto& entry) { return entry.second == nullptr; }) > 0;
}

void Wavefront::issue_until_done() {
    // Counting polls, not time, forgives a process that was suspended.
    int64_t idle_polls = 0;
    while (take_submitted()) {
        const uint32_t taken_before = taken_;
        top_up();
        idle_polls = retire_finished() || taken_ != taken_before ? 0 : idle_polls + 1;
        if (idle_polls > patience / poll_interval) throw std::runtime_error("the encoder's wavefront has stalled");
    }
}

void Wavefront::issue_tickets() {
    try {
        issue_until_done();
    } catch (...) {
        ticket_stream_->signal(&counts_->abort, 1);
        throw;
    }
    finished_.close();
    const std::lock_guard lock(mutex_);
    all_issued_ = true;
    changed_.notify_all();
}

void Wavefront::keep_warps_running() {
    std::vector<uint32_t> finished(1);
    for (uint32_t launch_number = 1;; ++launch_number) {
        {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [&] { return cancelled_ || all_issued_ || int32_t(issued_ - finished[0]) > 0; });
            if (cancelled_ || all_issued_) return;
        }
        const compute::Stopwatch::Lap lap(busy_);
        compute::launch_resident(device_, *warp_stream_, {teams_per_processor, warps_per_team},
                                 WavefrontKernel{jobs_, ring_, counts_, report_.data(), seat_states_, parked_, seats_,
                                                 launch_number, team_policy});
        compute::download(*warp_stream_, &counts_->finished, finished);
    }
}

}  // namespace warp264::encoder
