// Resident teams of warps work in rounds. In each, a team takes a batch of rows that all need the same step.
//
// The steps' code together is several times a multiprocessor's instruction cache, and macroblocks differ fiftyfold in
// time. In a batch one fetch serves all warps, and few of them wait for long. Those that finish early use the time to
// take the next batch and to look for rows that can go on.
#pragma once
#include "encoder/macroblock/row_coder.hpp"
#include "encoder/macroblock/row_filter.hpp"
#include "encoder/schedule/admission.hpp"

namespace warp264::encoder {

struct Team {
    Board board;
    TeamPolicy policy;
    uint32_t launch_number;
    Batch batches[2];  // in turns
};

struct Worker {
    Workspace ws;
    FrameLinks links;
    RowTicket ticket;
    Step next;
    bool is_urgent;
    int index;
    int place;  // in its team
    uint32_t round;
    uint32_t sweeps;
};

WARP_FN void count_finished_row(const Board& board, RowTicket ticket) {
    FrameSlot& slot = board.slots[ticket.slot];
    if (ticket.place % 2 == 0 && warp::fetch_add(slot.undecided_rows, -1) == 1)
        warp::release_to_host(board.news[ticket.slot].decided, 1U);
    warp::fetch_add(board.counts->finished_rows, 1U);
    if (warp::fetch_add(slot.unfinished_rows, -1) > 1) return;
    warp::release_to_host(board.news[ticket.slot].finished, 1U);
    warp::fetch_add(board.counts->finished_frames, 1U);
}

// Tells of the row's progress, and queues the rows that can now go on: itself, its filter and the row below.
WARP_FN void hand_on(const Team& team, Worker& worker, bool keeps_row) {
    const Board& board = team.board;
    const RowTicket before = worker.ticket;
    const RowTicket ticket{before.slot, before.place, uint16_t(worker.ws.x), before.limit};
    const bool has_moved = ticket.column != before.column;
    const bool is_finished = ticket.column == worker.links.grid.columns;
    if (has_moved)
        warp::once([&] {
            const RowWord word =
                RowWord::of(worker.links.id, ticket.column, ticket.column == ticket.limit && !is_finished);
            warp::release(board.slots[ticket.slot].rows[ticket.place], word.word);
            if (is_finished) count_finished_row(board, ticket);
            worker.ticket = ticket;
        });
    warp::for_each(has_moved ? 3 : 1, [&](int offset) {
        const bool is_own = offset == 0 && ticket.column < ticket.limit;
        const int place = ticket.place + offset;
        if (is_own ? keeps_row : place >= 2 * worker.links.grid.rows) return;
        const RowTicket queued = is_own ? ticket : claim_if_ready(board, worker.links, place);
        if (queued.limit != 0) enqueue(board, is_own ? worker.next : first_step(place), worker.is_urgent, queued);
    });
}

WARP_CALL void take_up(Team& team, Worker& worker) {
    Batch& batch = team.batches[worker.round % 2];
    const RowTicket ticket = batch.tickets[worker.place];
    const Posting& posting = team.board.slots[ticket.slot].posting;
    const auto links = warp::fetch(posting.links);
    warp::copy(worker.ws.frame, posting.job);
    warp::put(worker.links, links);
    warp::once([&] {
        worker.ws.convoy = &batch.convoy;
        worker.ticket = ticket;
        worker.next = batch.step;
        worker.is_urgent = is_urgent(worker.links, batch.finished_frames, team.policy);
    });
    resume_row(worker.ws, batch.step, ticket.column, ticket.place / 2);
}

// Returns whether the warp keeps the row for a further step.
WARP_CALL bool end_step(const Team& team, Worker& worker, Step next) {
    Workspace& ws = worker.ws;
    const bool keeps_row = team.batches[worker.round % 2].is_lone && ws.x < worker.ticket.limit;
    warp::once([&] { worker.next = next; });
    if (!keeps_row) {
        ws.convoy->leave();
        park_row(ws, next);
    }
    if (!keeps_row || ws.x != worker.ticket.column) hand_on(team, worker, keeps_row);
    return keeps_row;
}

// Looks through some rows of one frame for those whose references have moved on.
WARP_CALL void sweep(const Team& team, Worker& worker) {
    const Board& board = team.board;
    const auto used = warp::map([&](warp::Lane lane) {
        return warp::poll(lane == 0 ? board.counts->used_row_groups : board.counts->used_slots);
    });
    const uint32_t groups = warp::broadcast(used, 0);
    const uint32_t slots = warp::broadcast(used, 1);
    const uint32_t turn = warp::once_for_all([&] { return worker.sweeps++; });
    if (groups == 0 || slots == 0) return;
    const auto number = int(turn / groups % slots);
    const FrameSlot& slot = board.slots[number];
    warp::each([&](warp::Lane lane) {
        const int place = int(turn % groups) * warp::width + lane;
        const RowWord row{warp::poll(slot.rows[place])};
        if (!row.is_idle()) return;
        // If the slot passes to another frame meanwhile, the row is no longer idle under this serial number.
        FrameLinks links = warp::poll_all(slot.posting.links);
        links.id = FrameId::of(number, row.serial());
        const bool urgent = is_urgent(links, warp::poll(board.counts->finished_frames), team.policy);
        const RowTicket ticket = claim_if_ready(board, links, place);
        if (ticket.limit != 0) enqueue(board, first_step(place), urgent, ticket);
    });
}

WARP_CALL void take_batch(Team& team, const Worker& worker) {
    const Batch& previous = team.batches[worker.round % 2];
    if (previous.idle_rounds > 0) warp::idle(previous.idle_rounds);
    const uint32_t chance = (worker.round * 131 + worker.index) * 2654435761U;
    BatchTaker(team.board, team.policy)
        .take(previous, team.launch_number, chance, team.batches[(worker.round + 1) % 2]);
}

// Returns whether there is another.
WARP_CALL bool end_round(Team& team, Worker& worker) {
    Batch& batch = team.batches[worker.round % 2];
    if (batch.is_last) return false;
    const int rank = warp::once_for_all([&] { return warp::team_add(batch.finished_warps, 1); });
    if (rank == 0 && worker.index == worker.place)
        tend_board(team.board, team.launch_number, warp::as<Posting>(&worker.ws.residual));
    if (rank < team.policy.sweeping_warps) sweep(team, worker);
    if (rank == warp::team_size() - 1 - batch.count * team.policy.early_take / 16) take_batch(team, worker);
    warp::once([&] { ++worker.round; });
    warp::team_sync();
    return true;
}

struct WavefrontKernel {
    static constexpr int registers = 72;
    using Scratch = Worker;
    using TeamScratch = Team;
    static_assert(sizeof(Posting) <= offsetof(ResidualScratch, graded));

    Board board;
    TeamPolicy policy;
    uint32_t launch_number;

    WARP_FN void start(int index, Worker& worker, Team& team) const {
        prepare(worker.ws);
        warp::once([&] {
            worker.index = index;
            worker.place = index % warp::team_size();
            worker.round = 0;
            worker.sweeps = index * 7919U;
            if (worker.place != 0) return;
            team.board = board;
            team.policy = policy;
            team.launch_number = launch_number;
            team.batches[0] = {};
            for (Batch& batch : team.batches) batch.convoy.form(1);
        });
        warp::team_sync();
    }

    WARP_FN void operator()(int index, Worker& worker, Team& team) const {
        start(index, worker, team);
        // What a loop keeps in registers across these calls would be spilled, so it is all in shared memory.
        do {
            if (worker.place >= team.batches[worker.round % 2].count) continue;
            take_up(team, worker);
            while (end_step(
                team, worker,
                worker.next == Step::filter ? filter_macroblock(worker.ws) : decide_further(worker.next, worker.ws)))
                continue;
        } while (end_round(team, worker));
    }
};

}  // namespace warp264::encoder
