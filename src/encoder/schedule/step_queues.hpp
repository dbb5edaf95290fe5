// Rows that can take a step wait in that step's queues, until a team takes a batch of them.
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
    int queue;
};

constexpr int queue_of(Step step, bool is_urgent) { return 2 * int(step) + int(!is_urgent); }

// Whoever takes a ticket sees what was published before.
WARP_FN void enqueue(const Board& board, const warp::Lanes<Queued>& rows) {
    warp::Lanes<uint32_t> places;
    warp::each([&](warp::Lane lane) {
        places[lane] = 0;
        if (rows[lane].ticket.limit == 0) return;
        QueueCounts& counts = board.counts->queues[rows[lane].queue];
        places[lane] = warp::fetch_add(counts.tail, 1U) & (board.queue_size - 1);
        warp::fetch_add(counts.ready, 1);
    });
    warp::insist([&](warp::Lane lane) {
        const auto [ticket, queue] = rows[lane];
        return ticket.limit == 0 || warp::claim(board.queued[queue * board.queue_size + places[lane]], uint64_t{0},
                                                std::bit_cast<uint64_t>(ticket));
    });
}

struct Assignment {
    RowTicket ticket;
    warp::DevicePointer<const MacroblockState> parked;
    bool is_urgent;
};

struct Batch {
    Step step;
    int count;
    int idle_rounds;  // in a row, with this one
    int finished_warps;
    int used_slots;  // as in BoardCounts
    int used_row_groups;
    uint32_t finished_frames;
    bool is_lone;
    bool is_last;  // Then it is empty.
    warp::Convoy convoy;
    Assignment rows[warp::width];
};

WARP_FN bool is_urgent(const FrameLinks& links, uint32_t finished_frames, const TeamPolicy& policy) {
    const int later_frames =
        int((links.id.serial() - finished_frames) << (32 - FrameId::serial_bits)) >> (32 - FrameId::serial_bits);
    return links.is_anchor != 0 || later_frames < policy.oldest_frames;
}

class BatchTaker {
public:
    WARP_FN BatchTaker(const Board& board, const TeamPolicy& policy) : board_(board), policy_(policy) {}

    // `chance` is any number that looks random.
    WARP_FN void take(const Batch& previous, int workers, uint32_t launch_number, uint32_t chance, Batch& batch) const {
        // One trip to memory brings all that the choice needs. After the queues' counts come the words of the two cache
        // lines that BoardCounts begins with.
        constexpr int line = 128;
        constexpr int early_words = offsetof(BoardCounts, used_row_groups) / 4 + 1;
        constexpr int all_words = early_words + (offsetof(BoardCounts, finished_rows) - line) / 4 + 1;
        static_assert(all_words <= 2 * early_words && queue_count + all_words <= warp::width);
        const auto lane_of = [](size_t offset) {
            return queue_count + int(offset / line * early_words + offset % line / 4);
        };
        const auto words = warp::map([&](warp::Lane lane) {
            const int other = std::min(lane - queue_count, all_words - 1);
            if (!warp::avoids_branches && other == 0) return 0U;  // That word is the admitting warp's own.
            const int place = other + other / early_words * (line / 4 - early_words);
            return warp::poll(lane < queue_count ? warp::as<uint32_t>(&board_.counts->queues[lane].ready)
                                                 : (&warp::as<uint32_t>(board_.counts))[place]);
        });
        const auto word = [&](size_t offset) { return warp::broadcast(words, lane_of(offset)); };
        const bool is_last = word(offsetof(BoardCounts, closed_launch)) == launch_number;
        const uint32_t finished_frames = word(offsetof(BoardCounts, finished_frames));
        const auto used_slots = int(word(offsetof(BoardCounts, used_slots)));
        const auto used_row_groups = int(word(offsetof(BoardCounts, used_row_groups)));
        const auto under_way =
            int(word(offsetof(BoardCounts, admitted_rows)) - word(offsetof(BoardCounts, finished_rows)));
        const bool is_lone = under_way <= policy_.lone_rows;
        const int most = is_last ? 0 : is_lone ? 1 : workers;
        // A team that stays idle takes anything, so no step depends on certain processors.
        const int backlog =
            is_lone || previous.idle_rounds >= patient_rounds ? 0 : std::min(policy_.backlog, under_way / 64);
        const auto others = warp::shuffle(words, [](warp::Lane lane) { return lane ^ 1; });
        const uint32_t preferred = policy_.specialities[warp::processor()];
        const auto ready = warp::map([&](warp::Lane lane) {
            const bool is_wanted = (preferred >> lane / 2 & 1) != 0 || int(words[lane] + others[lane]) >= backlog;
            return lane < queue_count && is_wanted ? std::min(std::max(int(words[lane]), 0), most) : 0;
        });
        const int step = choose_step(ready, previous.step, most, chance);
        const int urgent = warp::broadcast(ready, 2 * step);
        const int wanted = std::min(urgent + warp::broadcast(ready, 2 * step + 1), most);
        const int count = wanted == 0 ? 0 : claim(batch, step, urgent, wanted - urgent, finished_frames);
        warp::once([&] {
            batch.count = count;
            batch.finished_frames = finished_frames;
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

    [[nodiscard]] WARP_FN int choose_step(const warp::Lanes<int>& ready, Step previous, int most,
                                          uint32_t chance) const {
        const auto others = warp::shuffle(ready, [](warp::Lane lane) { return lane ^ 1; });
        const bool is_fair = (chance >> 8 & (policy_.fairness - 1)) == 0;
        return warp::lane_of_min(warp::map([&](warp::Lane lane) {
                   const int rows = std::min(ready[lane] + others[lane], most);
                   if (lane % 2 != 0 || rows == 0) return 0;
                   const int luck = int(chance * (2 * lane + 7) >> 28);
                   const int worth =
                       is_fair && ready[lane] > 0 ? 1024 : rows + (lane / 2 == int(previous) ? policy_.loyalty : 0);
                   return -16 * worth - luck;
               })) /
               2;
    }

    // Other teams may have been quicker, so it returns how many it got.
    WARP_FN int claim(Batch& batch, int step, int urgent, int others, uint32_t finished_frames) const {
        warp::Lanes<int> counts;
        warp::Lanes<uint32_t> firsts;
        warp::each([&](warp::Lane lane) {
            const int wanted = lane == 0 ? urgent : lane == 1 ? others : 0;
            counts[lane] = 0;
            firsts[lane] = 0;
            if (wanted == 0) return;
            QueueCounts& queue = board_.counts->queues[2 * step + lane];
            counts[lane] = std::min(std::max(warp::fetch_add(queue.ready, -wanted), 0), wanted);
            if (counts[lane] < wanted) warp::fetch_add(queue.ready, wanted - counts[lane]);
            if (counts[lane] > 0) firsts[lane] = warp::fetch_add(queue.head, uint32_t(counts[lane]));
        });
        const int split = warp::broadcast(counts, 0);
        const int count = split + warp::broadcast(counts, 1);
        const auto first = warp::shuffle(firsts, [&](warp::Lane lane) { return int(lane >= split); });
        warp::Lanes<uint64_t> words;
        warp::insist([&](warp::Lane lane) {
            if (lane >= count) return true;
            const uint32_t place = (first[lane] + (lane < split ? lane : lane - split)) & (board_.queue_size - 1);
            words[lane] = warp::take_over(board_.queued[(2 * step + int(lane >= split)) * board_.queue_size + place]);
            return words[lane] != 0;
        });
        warp::each([&](warp::Lane lane) {
            if (lane >= count) return;
            const auto ticket = std::bit_cast<RowTicket>(words[lane]);
            const auto& [links, job] = board_.slots[ticket.slot].posting;
            batch.rows[lane] = {ticket, &job.parked[ticket.place / 2], is_urgent(links, finished_frames, policy_)};
        });
        return count;
    }

    const Board& board_;
    const TeamPolicy& policy_;
};

}  // namespace warp264::encoder
