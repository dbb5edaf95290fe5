// Resident teams of warps work in rounds. In each, a team's workers take a batch of rows that all need the same step.
//
// The steps' code together is many times a multiprocessor's instruction cache, and macroblocks differ fiftyfold in
// time. In a batch one fetch serves all warps, and few of them wait for long. Meanwhile the foreman looks for rows that
// can go on and takes the next batch, and the courier passes rows on. On the CPU, one thread is all three.
#pragma once
#include "encoder/macroblock/row_coder.hpp"
#include "encoder/macroblock/row_filter.hpp"
#include "encoder/schedule/admission.hpp"
#include "encoder/schedule/courier.hpp"

namespace warp264::encoder {

struct Team {
    Batch batches[2];  // in turns
    Courier courier;
    uint32_t sweeps;
};

struct WavefrontKernel {
    static constexpr int registers = 64;
    using Scratch = Workspace;
    using TeamScratch = Team;
    static_assert(sizeof(Posting) <= offsetof(ResidualScratch, graded));

    Board board;
    TeamPolicy policy;
    uint32_t launch_number;

    // The foreman and the courier come after them.
    WARP_FN static int workers() { return warp::has_teams ? warp::team_size() - 2 : 1; }

    WARP_FN void work(Team& team, Batch& batch, int place, Workspace& ws) const {
        const Assignment& row = batch.rows[place];
        warp::once([&] { ws.convoy = &batch.convoy; });
        resume_row(ws, board.slots[row.ticket.slot].posting.job, *row.parked, batch.step, row.ticket.column,
                   row.ticket.place / 2);
        for (Step step = batch.step;;) {
            const Step next = step == Step::filter ? filter_macroblock(ws) : decide_further(step, ws);
            const RowTicket ticket = row.ticket;
            const bool has_moved = next == first_step(ticket.place);
            const bool keeps_row = batch.is_lone && ws.x < ticket.limit;
            if (!keeps_row) {
                ws.convoy->leave();
                warp::once([&] { warp::add_in_team(batch.finished_warps, 1); });
                park_row(ws, next);
            }
            if (!keeps_row || has_moved)
                team.courier.send(
                    board, place,
                    {ticket.slot, uint16_t(next), ticket.place, has_moved, keeps_row, uint16_t(ws.x), ticket.limit});
            if (!keeps_row) return;
            step = next;
        }
    }

    // Looks through some rows of one frame for those whose references have moved on.
    WARP_FN void sweep(Team& team, const Batch& batch) const {
        const uint32_t groups = batch.used_row_groups;
        const uint32_t turn = warp::once_for_all([&] { return team.sweeps++; });
        if (groups == 0 || batch.used_slots == 0) return;
        const auto number = int(turn / groups % batch.used_slots);
        const FrameSlot& slot = board.slots[number];
        warp::Lanes<Queued> rows;
        warp::each([&](warp::Lane lane) {
            const int place = int(turn % groups) * warp::width + lane;
            const RowWord row{warp::poll(slot.rows[place])};
            rows[lane] = {};
            if (!row.is_idle()) return;
            // If the slot passes to another frame meanwhile, the row is no longer idle under this serial number.
            FrameLinks links = warp::poll_all(slot.posting.links);
            links.id = FrameId::of(number, row.serial());
            rows[lane] = {claim_if_ready(board, links, place), first_step(place)};
        });
        enqueue(board, rows);
    }

    WARP_FN void prepare_round(Team& team, int index, uint32_t round, Workspace& ws) const {
        const Batch& batch = team.batches[round % 2];
        const int awaited = batch.count - batch.count * policy.early_take / 16;
        int turn = 0;
        do {
            if (turn++ >= policy.most_sweeps && !batch.is_lone) {
                warp::relax();
                continue;
            }
            if (index < warp::team_size()) tend_board(board, launch_number, warp::as<Posting>(&ws.residual));
            sweep(team, batch);
        } while (warp::ballot([&](warp::Lane) { return warp::poll_team(batch.finished_warps) < awaited; }) != 0);
        if (batch.idle_rounds > 0) warp::idle(batch.idle_rounds);
        const uint32_t chance = (round * 131 + index) * 2654435761U;
        BatchTaker(board, policy).take(batch, workers(), launch_number, chance, team.batches[(round + 1) % 2]);
    }

    // Each role has a loop of its own, so that none has to keep another's values.
    template <bool works, bool leads>
    WARP_FN void run_rounds(int index, int place, Workspace& ws, Team& team) const {
        for (uint32_t round = 0; !team.batches[round % 2].is_last; ++round) {
            if (works && place < team.batches[round % 2].count) work(team, team.batches[round % 2], place, ws);
            if (leads) prepare_round(team, index, round, ws);
            warp::team_sync(workers() + 1);
        }
    }

    WARP_FN void operator()(int index, int place, Workspace& ws, Team& team) const {
        prepare(ws);
        if (place == 0) {
            team.courier.prepare();
            warp::once([&] {
                team.sweeps = index * 7919U;
                team.batches[0] = {};
                for (Batch& batch : team.batches) batch.convoy.form(1);
            });
        }
        warp::team_sync();
        if (place < workers()) return run_rounds<true, !warp::has_teams>(index, place, ws, team);
        if (place > workers()) return team.courier.run(board);
        run_rounds<false, true>(index, place, ws, team);
        team.courier.dismiss();
    }
};

}  // namespace warp264::encoder
