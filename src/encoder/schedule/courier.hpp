// Makes rows' progress known, and queues the rows that can then go on. That is a chain of trips to memory, so on a GPU
// a warp of its own does it for the whole team.
#pragma once
#include "encoder/schedule/readiness.hpp"

namespace warp264::encoder {

// What a worker has done with a row. As a word it is never zero.
struct alignas(8) RowReport {
    uint16_t slot : 12;
    uint16_t next : 4;  // a Step
    uint16_t place : 14;
    uint16_t has_moved : 1;
    uint16_t is_kept : 1;
    uint16_t column;
    uint16_t limit;
};

// A report takes three lanes: for its row, for that row's filter and for the row below.
inline constexpr int reports_at_once = warp::width / 3;

WARP_FN void count_finished_row(const Board& board, RowReport report) {
    FrameSlot& slot = board.slots[report.slot];
    if (report.place % 2 == 0 && warp::fetch_add(slot.undecided_rows, -1) == 1)
        warp::release_to_host(board.news[report.slot].decided, 1U);
    warp::fetch_add(board.counts->finished_rows, 1U);
    if (warp::fetch_add(slot.unfinished_rows, -1) > 1) return;
    warp::release_to_host(board.news[report.slot].finished, 1U);
    warp::fetch_add(board.counts->finished_frames, 1U);
}

WARP_LARGE void hand_on(const Board& board, const RowReport* reports, int count) {
    // The links are read first, since a finished frame's slot passes to another.
    warp::Lanes<FrameLinks> links;
    warp::each([&](warp::Lane lane) {
        if (lane < 3 * count) links[lane] = warp::poll_all(board.slots[reports[lane / 3].slot].posting.links);
    });
    warp::publish();
    warp::each([&](warp::Lane lane) {
        if (lane >= 3 * count || lane % 3 != 0) return;
        const RowReport report = reports[lane / 3];
        if (report.has_moved == 0) return;
        const bool is_finished = report.column == links[lane].grid.columns;
        const RowWord word = RowWord::of(links[lane].id, report.column, report.column == report.limit && !is_finished);
        warp::store(board.slots[report.slot].rows[report.place], word.word);
        if (is_finished) count_finished_row(board, report);
    });
    warp::Lanes<Queued> rows;
    warp::each([&](warp::Lane lane) {
        rows[lane] = {};
        if (lane >= 3 * count) return;
        const RowReport report = reports[lane / 3];
        const int place = report.place + lane % 3;
        if (lane % 3 == 0 && report.column < report.limit) {
            if (report.is_kept == 0)
                rows[lane] = {{report.slot, report.place, report.column, report.limit}, Step(report.next)};
        } else if (report.has_moved != 0 && place < 2 * links[lane].grid.rows) {
            rows[lane] = {claim_if_ready(board, links[lane], place), first_step(place)};
        }
    });
    enqueue(board, rows);
}

// In a team's shared memory.
class Courier {
public:
    // Before a `team_sync`.
    WARP_FN void prepare() {
        warp::each([&](warp::Lane lane) { boxes_[lane] = 0; });
    }

    // By the worker at `place`, after it has written all that the report tells of.
    WARP_FN void send(const Board& board, int place, RowReport report) {
        if constexpr (warp::has_teams)
            put(place, std::bit_cast<uint64_t>(report));
        else
            hand_on(board, &report, 1);
    }

    // After the workers' last reports.
    WARP_FN void dismiss() { put(dismissal, 1); }

    WARP_FN void run(const Board& board) {
        for (bool is_dismissed = false;;) {
            const auto words = warp::map([&](warp::Lane lane) { return warp::poll_team(boxes_[lane]); });
            const uint32_t all = warp::ballot([&](warp::Lane lane) { return words[lane] != 0; });
            const uint32_t filled = all & ~(1U << dismissal);
            if (filled == 0 && is_dismissed) return;
            is_dismissed = all != filled;
            if (filled == 0) {
                warp::relax();
                continue;
            }
            warp::each([&](warp::Lane lane) {
                const int rank = warp::count_bits(filled & ((1U << lane) - 1));
                if ((filled >> lane & 1) == 0 || rank >= reports_at_once) return;
                taken_[rank] = std::bit_cast<RowReport>(words[lane]);
                warp::release_to_team(boxes_[lane], uint64_t{0});
            });
            hand_on(board, taken_, std::min(warp::count_bits(filled), +reports_at_once));
        }
    }

private:
    static constexpr int dismissal = warp::width - 1;

    WARP_FN void put(int box, uint64_t word) {
        warp::insist([&](warp::Lane) { return warp::poll_team(boxes_[box]) == 0; });
        warp::once([&] { warp::release_to_team(boxes_[box], word); });
    }

    uint64_t boxes_[warp::width];
    RowReport taken_[reports_at_once];
};

}  // namespace warp264::encoder
