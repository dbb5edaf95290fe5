// Resident warps take rows by ticket. Tickets are issued in dependency order and a row waits only for earlier ones,
// so the wavefront cannot deadlock.
//
// One macroblock can take fifty times as long as the next, so rows often catch up with those they depend on. A warp
// never waits with its row. Each row that has been started holds a seat; the warp parks the row there, with a note of
// what it waits for, and goes through the seats for a row that can go on, or for a free one and a new ticket.
#pragma once
#include "compute/atomics.hpp"
#include "encoder/macroblock/row_coder.hpp"
#include "encoder/schedule/tickets.hpp"

namespace warp264::encoder {

// What a lane watches: one of the references, or the row above.
struct Watch {
    static constexpr int top_lane = 2 * h264::max_refs;

    int* progress;
    int lead;  // how many macroblocks beyond the current column must be finished
    int seen;
};

WARP_FN Watch watch_of(const FrameJob& frame, int y, int lane) {
    constexpr Watch nothing{nullptr, 0, INT32_MAX};
    if (lane > Watch::top_lane) return nothing;
    if (lane == Watch::top_lane)
        return y == 0 ? nothing : Watch{frame.progress + y - 1, needs_whole_row_above(frame) ? frame.grid.columns : 1, 0};
    const int list = lane / h264::max_refs;
    const int ref = lane % h264::max_refs;
    if (ref >= frame.references.count[list]) return nothing;
    return {frame.reference_progress[list][ref] + std::min(y + frame.reach.rows, frame.grid.rows - 1), frame.reach.columns, 0};
}

// A seat's state is one of these, or the address of a count of macroblocks above the value that it must reach.
namespace seat {
inline constexpr uint64_t vacant = 0;
inline constexpr uint64_t running = 1;
inline constexpr int value_bits = 12;

WARP_FN uint64_t waiting_for(const int* progress, int value) { return uint64_t(reinterpret_cast<uintptr_t>(progress)) << value_bits | value; }
WARP_FN bool can_go_on(uint64_t state) {
    return state > running && warp::poll(*reinterpret_cast<int*>(state >> value_bits)) >= int(state % (1 << value_bits));
}
}  // namespace seat

// Codes macroblocks for as long as it can. Returns the state for the row's seat.
WARP_FN uint64_t run_row(Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const int columns = frame.grid.columns;
    auto watches = warp::map([&](warp::Lane lane) { return watch_of(frame, ws.y, lane); });
    while (ws.x < columns) {
        const auto needed = warp::map([&](warp::Lane lane) { return std::min(ws.x + watches[lane].lead + 1, columns); });
        const auto behind = [&](warp::Lane lane) { return watches[lane].seen < needed[lane]; };
        const uint32_t looked = warp::ballot(behind);
        warp::each([&](warp::Lane lane) {
            if (behind(lane)) watches[lane].seen = warp::poll(*watches[lane].progress);
        });
        if (warp::ballot(behind) != 0) {
            // B-frames are quick and little waits for them, so they are left until they can make a run.
            const int run = frame.slice.type == h264::SliceType::b ? 3 : 0;
            const int furthest = warp::lane_of_min(warp::map([&](warp::Lane lane) { return behind(lane) ? watches[lane].seen - needed[lane] : 0; }));
            return warp::broadcast(warp::map([&](warp::Lane lane) {
                return seat::waiting_for(watches[lane].progress, std::min(needed[lane] + run, columns));
            }), furthest);
        }
        // References are read through the cache. The row above is read fresh, which spares the cache most of the time.
        warp::each([&](warp::Lane lane) {
            if (lane < Watch::top_lane && (looked >> lane & 1) != 0) watches[lane].seen = warp::acquire(*watches[lane].progress);
        });
        code_macroblock(ws);
    }
    return seat::vacant;
}

struct WavefrontKernel {
    static constexpr int warps_per_processor = 20;
    using Scratch = Workspace;

    const FrameJob* jobs;
    const Ticket* ring;
    TicketCounts* counts;
    WavefrontReport* report;
    uint64_t* seat_states;
    RowState* parked;
    int seats;  // a multiple of the warp's width
    uint32_t launch_number;

    enum : uint32_t { no_ticket = ~0U, leave = ~1U };

    // A Ticket as a word, and the seat for it. Once a warp finds nothing left to do anywhere, all leave, and the host
    // starts a new launch when there is.
    [[nodiscard]] WARP_FN uint32_t take_ticket(int vacant_seat) const {
        if (warp::poll(counts->closed_launch) == launch_number || warp::poll(counts->abort) != 0) return leave;
        const uint32_t issued = warp::poll(counts->issued);
        if (int32_t(issued - warp::poll(counts->claimed)) <= 0) {
            if (warp::poll(counts->finished) == issued) warp::release(counts->closed_launch, launch_number);
            return no_ticket;
        }
        if (vacant_seat < 0 || !warp::claim(seat_states[vacant_seat], seat::vacant, seat::running)) return no_ticket;
        if (int32_t(issued - warp::fetch_add(counts->claimed, 1U)) <= 0) {
            warp::fetch_add(counts->claimed, ~0U);
            warp::release(seat_states[vacant_seat], seat::vacant);
            return no_ticket;
        }
        const uint32_t number = warp::fetch_add(counts->taken, 1U);
        warp::acquire(counts->issued);  // The cache may hold an earlier frame that used the same buffers.
        if ((number + 1) % WavefrontReport::tickets_per_report == 0) warp::release_to_host(report->taken_report(number + 1), number + 1);
        return warp::load_fresh(warp::as<uint32_t>(&ring[number % Ticket::ring_size]));
    }

    // Loads a row that can run and returns its seat, or -1 when it is time to leave. `first` goes round the seats.
    WARP_FN int find_row(int index, int& first, Workspace& ws) const {
        // Warps that look at the same seats start from different ones.
        const auto pick = [&](uint32_t lanes) { return (warp::lowest_bit(lanes >> index % 32 | lanes << -index % 32U) + index) % 32; };
        constexpr int looks_per_ticket = 8;  // All warps share the counts of tickets, so those are read less often.
        for (int looks = 1;; ++looks) {
            first = first + warp::width < seats ? first + warp::width : 0;
            const auto states = warp::map([&](warp::Lane lane) { return warp::poll(seat_states[first + lane]); });
            if (const uint32_t ready = warp::ballot([&](warp::Lane lane) { return seat::can_go_on(states[lane]); })) {
                const int chosen = first + pick(ready);
                const uint64_t state = warp::broadcast(states, chosen - first);
                if (warp::once_for_all([&] { return int(warp::claim(seat_states[chosen], state, seat::running)); }) == 0) continue;
                warp::copy<RowState>(ws, parked[chosen]);
                return chosen;
            }
            if (looks % looks_per_ticket != 0) continue;
            const uint32_t vacant = warp::ballot([&](warp::Lane lane) { return states[lane] == seat::vacant; });
            const int chosen = vacant != 0 ? first + pick(vacant) : -1;
            const uint32_t word = warp::once_for_all([&] { return take_ticket(chosen); });
            if (word == leave) return -1;
            if (word != no_ticket) {
                const auto ticket = std::bit_cast<Ticket>(word);
                warp::copy_fresh(ws.frame, jobs[ticket.slot]);
                start_row(ws, ticket.row);
                return chosen;
            }
            warp::pause();
        }
    }

    WARP_FN void operator()(int index, Workspace& ws) const {
        prepare(ws);
        int first = index * warp::width % seats;
        for (int own = 0; (own = find_row(index, first, ws)) >= 0;) {
            const uint64_t state = run_row(ws);
            if (state != seat::vacant) warp::copy<RowState>(parked[own], ws);
            warp::once([&] {
                warp::release(seat_states[own], state);
                if (state != seat::vacant) return;
                if (ws.y + 1 == ws.frame.grid.rows) warp::release_to_host(*ws.frame.done, 1U);
                warp::fetch_add(counts->finished, 1U);
            });
        }
    }
};

}  // namespace warp264::encoder
