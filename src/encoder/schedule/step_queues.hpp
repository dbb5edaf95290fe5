// Rows that can take a step wait in that step's queue, until a team takes a batch of them.
#pragma once
#include "compute/atomics.hpp"
#include "encoder/macroblock/workspace.hpp"
#include "encoder/schedule/board.hpp"

namespace warp264::encoder {

// A row, and the first column that it must not begin. As a word it is never zero.
struct alignas(8) RowTicket {
    uint16_t slot;
    uint16_t place;
    uint16_t column;
    uint16_t limit;
};

// A ticket on its way to a queue. Without a limit, it is none.
struct Queued {
    RowTicket ticket;
    Step step;
};

// Whoever takes a ticket sees what was published before.
WARP_FN void enqueue(const Board& board, const warp::Lanes<Queued>& rows) {
    warp::Lanes<uint32_t> places;
    warp::each([&](warp::Lane lane) {
        places[lane] = 0;
        if (rows[lane].ticket.limit == 0) return;
        QueueCounts& counts = board.counts->queues[int(rows[lane].step)];
        places[lane] = warp::fetch_add(counts.tail, 1U) & (board.queue_size - 1);
        warp::fetch_add(counts.ready, 1);
    });
    warp::insist([&](warp::Lane lane) {
        const auto [ticket, step] = rows[lane];
        return ticket.limit == 0 || warp::claim(board.queued[int(step) * board.queue_size + places[lane]], uint64_t{0},
                                                std::bit_cast<uint64_t>(ticket));
    });
}

struct Assignment {
    RowTicket ticket;
    warp::DevicePointer<const MacroblockState> parked;
};

struct Batch {
    Step step;
    int count;
    int idle_rounds;  // in a row, with this one
    int finished_warps;
    int used_slots;  // as in BoardCounts
    int used_row_groups;
    bool is_lone;
    bool is_last;  // Then it is empty.
    warp::Convoy convoy;
    Assignment rows[warp::width];
};

class BatchTaker {
public:
    WARP_FN BatchTaker(const Board& board, const TeamPolicy& policy) : board_(board), policy_(policy) {}

    // `chance` is any number that looks random.
    WARP_FN void take(const Batch& previous, int workers, uint32_t launch_number, uint32_t chance, Batch& batch) const {
        // One trip to memory brings all that the choice needs: the queues' counts, and then these words.
        constexpr int first = offsetof(BoardCounts, admitted_rows) / 4;
        constexpr int last = offsetof(BoardCounts, finished_rows) / 4;
        constexpr int last_lane = step_count + offsetof(BoardCounts, used_row_groups) / 4 - first + 1;
        const auto words = warp::map([&](warp::Lane lane) {
            const int place = lane < last_lane ? first + lane - step_count : last;
            return warp::poll(lane < step_count ? warp::as<uint32_t>(&board_.counts->queues[lane].ready)
                                                : (&warp::as<uint32_t>(board_.counts))[place]);
        });
        const auto word = [&](size_t offset) {
            return warp::broadcast(words, std::min(step_count + int(offset / 4) - first, +last_lane));
        };
        const bool is_last = word(offsetof(BoardCounts, closed_launch)) == launch_number;
        const auto used_slots = int(word(offsetof(BoardCounts, used_slots)));
        const auto used_row_groups = int(word(offsetof(BoardCounts, used_row_groups)));
        const auto under_way =
            int(word(offsetof(BoardCounts, admitted_rows)) - word(offsetof(BoardCounts, finished_rows)));
        const bool is_lone = under_way <= policy_.lone_rows;
        const int most = is_last ? 0 : is_lone ? 1 : workers;
        // A team that stays idle takes anything, so no step depends on certain processors.
        const int backlog =
            is_lone || previous.idle_rounds >= patient_rounds ? 0 : std::min(policy_.backlog, under_way / 64);
        const uint32_t preferred = policy_.specialities[warp::processor()];
        const auto ready = warp::map([&](warp::Lane lane) {
            const bool is_wanted = (preferred >> lane & 1) != 0 || int(words[lane]) >= backlog;
            return lane < step_count && is_wanted ? std::min(std::max(int(words[lane]), 0), most) : 0;
        });
        const int step = choose_step(ready, previous.step, chance);
        const int wanted = warp::broadcast(ready, step);
        const int count = wanted == 0 ? 0 : claim(batch, step, wanted);
        warp::once([&] {
            batch.count = count;
            batch.used_slots = used_slots;
            batch.used_row_groups = used_row_groups;
            batch.is_lone = is_lone;
            batch.is_last = is_last;
            batch.step = count > 0 ? Step(step) : previous.step;
            batch.idle_rounds = count > 0 ? 0 : previous.idle_rounds % (1 << 30) + 1;
            batch.finished_warps = 0;
            batch.convoy.disband();
            batch.convoy.form(std::max(count, 1));
        });
    }

private:
    static constexpr int patient_rounds = 8;

    [[nodiscard]] WARP_FN int choose_step(const warp::Lanes<int>& ready, Step previous, uint32_t chance) const {
        const bool is_fair = (chance >> 8 & (policy_.fairness - 1)) == 0;
        return warp::lane_of_min(warp::map([&](warp::Lane lane) {
            if (ready[lane] == 0) return 0;
            const int luck = int(chance * (4 * lane + 7) >> 28);
            const int worth = is_fair ? 1 : ready[lane] + (lane == int(previous) ? policy_.loyalty : 0);
            return -16 * worth - luck;
        }));
    }

    // Other teams may have been quicker, so it returns how many it got.
    WARP_FN int claim(Batch& batch, int step, int wanted) const {
        QueueCounts& queue = board_.counts->queues[step];
        const int count = warp::once_for_all([&] {
            const int got = std::min(std::max(warp::fetch_add(queue.ready, -wanted), 0), wanted);
            if (got < wanted) warp::fetch_add(queue.ready, wanted - got);
            return got;
        });
        if (count == 0) return 0;
        const uint32_t first = warp::once_for_all([&] { return warp::fetch_add(queue.head, uint32_t(count)); });
        warp::Lanes<uint64_t> words;
        warp::insist([&](warp::Lane lane) {
            if (lane >= count) return true;
            const uint32_t place = (first + lane) & (board_.queue_size - 1);
            words[lane] = warp::take_over(board_.queued[step * board_.queue_size + place]);
            return words[lane] != 0;
        });
        warp::each([&](warp::Lane lane) {
            if (lane >= count) return;
            const auto ticket = std::bit_cast<RowTicket>(words[lane]);
            batch.rows[lane] = {ticket, &board_.slots[ticket.slot].posting.job.parked[ticket.place / 2]};
        });
        return count;
    }

    const Board& board_;
    const TeamPolicy& policy_;
};

}  // namespace warp264::encoder
