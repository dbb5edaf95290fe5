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
        return y == 0 ? nothing
                      : Watch{frame.progress + y - 1, needs_whole_row_above(frame) ? frame.grid.columns : 1, 0};
    const int list = lane / h264::max_refs;
    const int ref = lane % h264::max_refs;
    if (ref >= frame.references.count[list]) return nothing;
    return {frame.reference_progress[list][ref] + std::min(y + frame.reach.rows, frame.grid.rows - 1),
            frame.reach.columns, 0};
}

// A seat's state is one of these, or says what its row waits for: the address of a count of macroblocks, the row's
// slice type, and the value that the count must reach.
namespace seat {
inline constexpr uint64_t vacant = 0;
inline constexpr uint64_t running = 1;
inline constexpr int value_bits = 12;
inline constexpr int address_shift = value_bits + 2;

WARP_FN uint64_t waiting_for(const int* progress, int value, h264::SliceType type) {
    return uint64_t(reinterpret_cast<uintptr_t>(progress)) << address_shift | int(type) << value_bits | value;
}
WARP_FN h264::SliceType type_of(uint64_t state) { return h264::SliceType(state >> value_bits & 3); }
WARP_FN bool can_go_on(uint64_t state) {
    return state > running &&
           warp::poll(*reinterpret_cast<int*>(state >> address_shift)) >= int(state % (1 << value_bits));
}
}  // namespace seat

// A bit for each slice type.
constexpr uint32_t bit_of(h264::SliceType type) { return 1U << int(type); }

// The state that the row's seat should have now: `running` if its next macroblock can be coded.
WARP_FN uint64_t check_row(const Workspace& ws, warp::Lanes<Watch>& watches, uint32_t welcome) {
    const int columns = ws.frame.grid.columns;
    const h264::SliceType type = ws.frame.slice.type;
    if (ws.x == columns) return seat::vacant;
    if ((welcome & bit_of(type)) == 0) return seat::waiting_for(ws.frame.progress, 0, type);
    const auto needed = warp::map([&](warp::Lane lane) { return std::min(ws.x + watches[lane].lead + 1, columns); });
    const auto behind = [&](warp::Lane lane) { return watches[lane].seen < needed[lane]; };
    const uint32_t looked = warp::ballot(behind);
    warp::each([&](warp::Lane lane) {
        if (behind(lane)) watches[lane].seen = warp::poll(*watches[lane].progress);
    });
    if (warp::ballot(behind) != 0) {
        // Little waits for B-frames, so they are left until they can make a run.
        const int run = type == h264::SliceType::b ? 2 : 0;
        const auto states = warp::map([&](warp::Lane lane) {
            return seat::waiting_for(watches[lane].progress, std::min(needed[lane] + run, columns), type);
        });
        return warp::broadcast(states, warp::lane_of_min(warp::map([&](warp::Lane lane) {
                                   return behind(lane) ? watches[lane].seen - needed[lane] : 0;
                               })));
    }
    // References are read through the cache. The row above is read fresh, which spares the cache most of the time.
    warp::each([&](warp::Lane lane) {
        if (lane < Watch::top_lane && (looked >> lane & 1) != 0)
            watches[lane].seen = warp::acquire(*watches[lane].progress);
    });
    return seat::running;
}

struct WavefrontKernel {
    static constexpr int registers = 72;
    using Scratch = Workspace;

    const FrameJob* jobs;
    const Ticket* ring;
    TicketCounts* counts;
    WavefrontReport* report;
    uint64_t* seat_states;
    RowState* parked;
    int seats;  // a multiple of the warp's width
    uint32_t launch_number;
    TeamPolicy policy;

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
        if ((number + 1) % WavefrontReport::tickets_per_report == 0)
            warp::release_to_host(report->taken_report(number + 1), number + 1);
        return warp::load_fresh(warp::as<uint32_t>(&ring[number % Ticket::ring_size]));
    }

    // What a warp carries from one pass to the next.
    struct Worker {
        int index;
        int first_seat;  // of those that it looked at last
        int seat = -1;   // of its row
        bool told_to_leave = false;
        warp::Lanes<Watch> watches{};

        // Warps that look at the same seats start from different ones.
        [[nodiscard]] WARP_FN int pick(uint32_t lanes) const {
            return first_seat + (warp::lowest_bit(lanes >> index % 32 | lanes << -index % 32U) + index) % 32;
        }
    };

    // Looks at the next 32 seats, and may load a row from one.
    WARP_FN void look_for_row(Worker& worker, uint32_t welcome, bool takes_ticket, Workspace& ws) const {
        const int first = worker.first_seat =
            worker.first_seat + warp::width < seats ? worker.first_seat + warp::width : 0;
        const auto states = warp::map([&](warp::Lane lane) { return warp::poll(seat_states[first + lane]); });
        const uint32_t anchors =
            warp::ballot([&](warp::Lane lane) { return seat::type_of(states[lane]) != h264::SliceType::b; });
        const uint32_t ready = warp::ballot([&](warp::Lane lane) {
            return (welcome & bit_of(seat::type_of(states[lane]))) != 0 && seat::can_go_on(states[lane]);
        });
        if (ready != 0) {
            const int chosen = worker.pick((ready & anchors) != 0 ? ready & anchors : ready);
            const uint64_t state = warp::broadcast(states, chosen - first);
            if (warp::once_for_all([&] { return int(warp::claim(seat_states[chosen], state, seat::running)); }) == 0)
                return;
            warp::copy<RowState>(ws, parked[chosen]);
            worker.seat = chosen;
        } else if (takes_ticket) {
            const uint32_t vacant = warp::ballot([&](warp::Lane lane) { return states[lane] == seat::vacant; });
            const int chosen = vacant != 0 ? worker.pick(vacant) : -1;
            const uint32_t word = warp::once_for_all([&] { return take_ticket(chosen); });
            worker.told_to_leave = word == leave;
            if (word == leave || word == no_ticket) return;
            const auto ticket = std::bit_cast<Ticket>(word);
            warp::copy_fresh(ws.frame, jobs[ticket.slot]);
            start_row(ws, ticket.row);
            worker.seat = chosen;
        }
        if (worker.seat >= 0)
            worker.watches = warp::map([&](warp::Lane lane) { return watch_of(ws.frame, ws.y, lane); });
    }

    // Parks the worker's row or retires it, unless it can go on.
    WARP_FN void review_row(Worker& worker, uint32_t welcome, Workspace& ws) const {
        const uint64_t state = check_row(ws, worker.watches, welcome);
        if (state == seat::running) return;
        if (state != seat::vacant) warp::copy<RowState>(parked[worker.seat], ws);
        warp::once([&] {
            warp::release(seat_states[worker.seat], state);
            if (state != seat::vacant) return;
            if (ws.y + 1 == ws.frame.grid.rows) warp::release_to_host(*ws.frame.done, 1U);
            warp::fetch_add(counts->finished, 1U);
        });
        worker.seat = -1;
    }

    // A pass takes every step that any of the team's macroblocks needs, so teams keep to like rows. Most leave I and
    // P rows to a few, for as long as they have enough else to do. `busy` is how many warps worked in the last pass.
    [[nodiscard]] WARP_FN uint32_t welcome_types(int team, int busy, bool had_intra) const {
        using enum h264::SliceType;
        if (had_intra && warp::team_size() > 1) return bit_of(i);
        const bool idle = busy == 0 || warp::team_size() == 1;
        const bool takes_p = idle || team % policy.p_teams == 0 || 16 * busy < policy.light_load * warp::team_size();
        return bit_of(b) | (takes_p ? bit_of(p) : 0) | (idle || (team + 1) % policy.i_teams == 0 ? bit_of(i) : 0);
    }

    // Leaves the worker with a row whose next macroblock can be coded, if it finds one in time.
    WARP_FN void find_work(Worker& worker, uint32_t welcome, int looks, Workspace& ws) const {
        // All warps share the counts of tickets, so those are read only at the last look.
        WARP_ROLLED
        for (int look = 1;; ++look) {
            if (worker.seat >= 0) review_row(worker, welcome, ws);
            if (worker.seat >= 0 || look > looks) return;
            look_for_row(worker, welcome, look == policy.looks, ws);
        }
    }

    // In each pass, warps begin a macroblock. Most of those in B-frames are plain skips; the others stay undecided
    // until there are enough of them to be worth the team's time.
    WARP_FN void operator()(int index, Workspace& ws) const {
        prepare(ws);
        Worker worker{index, index * warp::width % seats};
        MacroblockCoder coder(ws);
        const auto has = [&](h264::SliceType type) { return worker.seat >= 0 && ws.frame.slice.type == type; };
        for (int busy = 0, intra = 0, passes = 0;;) {
            if (!coder.is_undecided())
                find_work(worker, welcome_types(index / warp::team_size(), busy, intra > 0),
                          passes == 0 ? policy.looks : 1, ws);
            busy = warp::team_count(worker.seat >= 0);
            if (busy == 0) {
                if (warp::team_count(worker.told_to_leave) > 0) return;
                warp::pause();
                intra = 0;
                continue;
            }
            intra = warp::team_count(has(h264::SliceType::i));
            if (worker.seat >= 0 && !coder.is_undecided()) coder.begin();
            const int undecided = warp::team_count(coder.is_undecided());
            const bool urgent = warp::team_count(coder.is_undecided() && !has(h264::SliceType::b)) > 0;
            const bool due = urgent || 16 * undecided >= policy.quorum * busy || ++passes > policy.most_passes;
            if (due || undecided == 0) passes = 0;
            if (due) coder.decide_with_team();
            warp::team_sync();
            if (worker.seat >= 0 && !coder.is_undecided()) coder.finish();
        }
    }
};

}  // namespace warp264::encoder
