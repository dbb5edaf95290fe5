// Resident warps take rows by ticket. Tickets are issued in dependency order and a row waits only for earlier ones,
// which are all held by running warps, so the wavefront cannot deadlock.
#pragma once
#include "compute/atomics.hpp"
#include "encoder/macroblock/row_coder.hpp"
#include "encoder/schedule/tickets.hpp"

namespace warp264::encoder {

struct WavefrontKernel {
    static constexpr int warps_per_processor = 20;
    using Scratch = Workspace;

    const FrameJob* jobs;
    const Ticket* ring;
    TicketCounts* counts;
    WavefrontReport* report;
    uint32_t launch_number;

    static constexpr int64_t no_ticket = -1;

    // Waits for a ticket. Once a warp finds nothing left to do anywhere, all leave, and the host starts a new launch.
    [[nodiscard]] WARP_FN int64_t take_ticket() const {
        for (;; warp::pause_idle()) {
            if (warp::poll(counts->closed_launch) == launch_number || warp::poll(counts->abort) != 0) return no_ticket;
            const uint32_t issued = warp::poll(counts->issued);
            if (int32_t(issued - warp::poll(counts->claimed)) > 0) {
                if (int32_t(issued - warp::fetch_add(counts->claimed, 1U)) > 0) return warp::fetch_add(counts->taken, 1U);
                warp::fetch_add(counts->claimed, ~0U);
            } else if (warp::poll(counts->finished) == issued) {
                warp::release(counts->closed_launch, launch_number);
            }
        }
    }

    // What a lane waits for: lanes below `top_lane` watch a reference each, and that one the row above.
    struct Watch {
        int* progress;
        int lead;  // how many macroblocks beyond the current column must be finished
        int seen;
    };
    static constexpr int top_lane = 2 * h264::max_refs;

    WARP_FN static Watch watch_of(const FrameJob& frame, int y, int lane) {
        constexpr Watch nothing{nullptr, 0, INT32_MAX};
        if (lane > top_lane) return nothing;
        if (lane == top_lane) {
            // A frame that is shown but not a reference does not pin its rows' QPs, and so needs the whole row above.
            const bool needs_real_qp = !frame.is_reference && frame.output.luma.samples != nullptr;
            return y == 0 ? nothing : Watch{frame.progress + y - 1, needs_real_qp ? frame.grid.columns : 1, 0};
        }
        const int list = lane / h264::max_refs;
        const int ref = lane % h264::max_refs;
        if (ref >= frame.references.count[list]) return nothing;
        return {frame.reference_progress[list][ref] + std::min(y + frame.reach.rows, frame.grid.rows - 1), frame.reach.columns, 0};
    }

    // Returns false if the host gave up.
    WARP_FN bool await(warp::Lanes<Watch>& watches, int x, int columns) const {
        const auto behind = [&](warp::Lane lane) { return watches[lane].seen < std::min(x + watches[lane].lead + 1, columns); };
        const uint32_t waited = warp::ballot(behind);
        if (waited == 0) return true;
        for (int polls = 1;; ++polls) {
            warp::each([&](warp::Lane lane) {
                if (behind(lane)) watches[lane].seen = warp::poll(*watches[lane].progress);
            });
            if (warp::ballot(behind) == 0) break;
            warp::pause_briefly();
            if (polls % 256 == 0 && warp::once_for_all([&] { return warp::poll(counts->abort); }) != 0) return false;
        }
        // References are read through the cache. The row above is read fresh, which spares it most of the time.
        warp::for_each(top_lane, [&](int lane) {
            Watch& watch = watches[warp::Lane(lane)];
            if ((waited >> lane & 1) != 0) watch.seen = warp::acquire(*watch.progress);
        });
        return true;
    }

    WARP_FN bool code_row(Workspace& ws, int y) const {
        const FrameJob& frame = ws.frame;
        auto watches = warp::map([&](warp::Lane lane) { return watch_of(frame, y, lane); });
        start_row(ws, y);
        int inherited_qp = ws.running_qp;
        WARP_ROLLED
        for (int x = 0; x < frame.grid.columns; ++x) {
            if (!await(watches, x, frame.grid.columns)) return false;
            if (x == 0 && y > 0 && !frame.is_reference && frame.output.luma.samples != nullptr) {
                warp::copy_fresh(ws.around.current(), frame.macroblocks[y * frame.grid.columns - 1]);
                inherited_qp = ws.around.current().qp;
            }
            start_macroblock(ws, x);
            decide_macroblock(ws);
            store_macroblock(ws, inherited_qp);
            warp::once([&] { warp::release(frame.progress[y], x + 1); });
        }
        return true;
    }

    WARP_FN void operator()(int /*index*/, Workspace& ws) const {
        constexpr uint32_t leave = ~0U;
        for (;;) {
            const uint32_t word = warp::once_for_all([&] {
                const int64_t number = take_ticket();
                if (number == no_ticket) return leave;
                warp::acquire(counts->issued);  // The cache may hold an earlier frame that used the same buffers.
                const auto taken = uint32_t(number + 1);
                if (taken % WavefrontReport::tickets_per_report == 0) warp::release_to_host(report->taken_report(taken), taken);
                return warp::load_fresh(warp::as<uint32_t>(&ring[number % Ticket::ring_size]));
            });
            if (word == leave) return;
            const auto ticket = std::bit_cast<Ticket>(word);
            warp::copy_fresh(ws.frame, jobs[ticket.slot]);
            if (!code_row(ws, ticket.row)) return;
            warp::once([&] {
                if (ticket.row + 1 == ws.frame.grid.rows) warp::release_to_host(report->frame_done[ticket.slot], 1U);
                warp::fetch_add(counts->finished, 1U);
            });
        }
    }
};

}  // namespace warp264::encoder
