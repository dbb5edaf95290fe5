// Resolves a slice's decisions: sorts them by context, and follows each context's state along its own.
#pragma once
#include "encoder/entropy/piece.hpp"

namespace warp264::encoder {

// Bins that need no state come after all contexts.
inline constexpr int stateless = h264::context_count;
inline constexpr int context_warps = stateless / warp::width + 1;

struct ContextCounts {
    int of[context_warps * warp::width];
};

// A sorted entry is 2 * index + bin for a decision. The first of each context is resolved as it is sorted, and leaves
// the complement of the next state.
inline constexpr int no_decision = ~0;

WARP_FN int state_after(const h264::CabacTables& tables, int state, int entry) {
    const int next = tables.next_state[state][entry & 1];
    return entry < 0 ? ~entry : next;
}

struct ContextSort {
    const Piece* pieces;
    h264::Bin* bins;
    ContextCounts* counts;  // by piece: its own, and then those of its slice before it
    ContextCounts* totals;  // by slice
    int* sorted;
};

// A warp for each piece.
template <bool places>
struct SortContextsKernel : ContextSort {
    using Scratch = ContextCounts;  // twice the next place, plus one unless it is the context's first

    WARP_FN void find_places(int number, ContextCounts& cursors) const {
        int start = pieces[pieces[number].first_piece].first;
        WARP_ROLLED
        for (int first = 0; first <= stateless; first += warp::width) {
            const auto own = warp::map([&](warp::Lane lane) { return totals[pieces[number].slice].of[first + lane]; });
            const auto before = warp::map([&](warp::Lane lane) { return counts[number].of[first + lane]; });
            const auto ends = warp::running_sums(own);
            warp::each([&](warp::Lane lane) {
                cursors.of[first + lane] = 2 * (start + ends[lane] - own[lane] + before[lane]) + int(before[lane] > 0);
            });
            start += warp::broadcast(ends, warp::width - 1);
        }
    }

    [[nodiscard]] WARP_FN int entry_for(const Piece& piece, int index, int bin, bool is_first) const {
        if (bin >= h264::resolved) return no_decision;
        if (!is_first) return 2 * index + bin % 2;
        const int state = h264::initial_state(piece.type, piece.slice_qp, bin / 2);
        bins[index] = h264::resolve(state, bin % 2);
        return ~h264::cabac_tables.next_state[state][bin % 2];
    }

    WARP_FN void operator()(int number, ContextCounts& cursors) const {
        const Piece piece = pieces[number];
        if (places)
            find_places(number, cursors);
        else
            warp::for_each(std::size(cursors.of), [&](int context) { cursors.of[context] = 0; });
        const auto load = [&](int first) {
            return warp::map(
                [&](warp::Lane lane) -> int { return first + lane < piece.end ? bins[first + lane] : -1; });
        };
        auto next = load(piece.first);
        WARP_ROLLED
        for (int first = piece.first; first < piece.end; first += warp::width) {
            const auto own = next;
            next = load(first + warp::width);
            const auto contexts = warp::map(
                [&](warp::Lane lane) { return own[lane] < 0 ? stateless + 1 : std::min(own[lane] / 2, +stateless); });
            const auto peers = warp::equal_lanes(contexts);
            const auto cursor = warp::map([&](warp::Lane lane) { return cursors.of[contexts[lane]]; });
            warp::each([&](warp::Lane lane) {
                if (own[lane] < 0) return;
                const int at = cursor[lane] + 2 * warp::count_bits(peers[lane] & ((1U << lane) - 1));
                if (peers[lane] >> lane == 1) cursors.of[contexts[lane]] = (at + 2) | 1;
                if (places) sorted[at / 2] = entry_for(piece, first + lane, own[lane], at == (cursor[lane] | 1) - 1);
            });
        }
        if (!places)
            warp::for_each(std::size(cursors.of),
                           [&](int context) { counts[number].of[context] = cursors.of[context] / 2; });
    }
};

using CountContextsKernel = SortContextsKernel<false>;
using PlaceContextsKernel = SortContextsKernel<true>;

// A lane for each context of each slice.
struct SumContextsKernel : ContextSort {
    const int* first_pieces;  // by slice

    WARP_FN void operator()(int index) const {
        constexpr int at_once = 16;
        const Piece piece = pieces[first_pieces[index / context_warps]];
        warp::each([&](warp::Lane lane) {
            const int context = index % context_warps * warp::width + lane;
            int total = 0;
            for (int first = piece.first_piece; first < piece.end_piece; first += at_once) {
                int own[at_once];
                WARP_UNROLLED
                for (int i = 0; i < at_once; ++i)
                    own[i] = first + i < piece.end_piece ? counts[first + i].of[context] : 0;
                WARP_UNROLLED
                for (int i = 0; i < at_once; ++i) {
                    if (first + i < piece.end_piece) counts[first + i].of[context] = total;
                    total += own[i];
                }
            }
            totals[piece.slice].of[context] = total;
        });
    }
};

// A lane for each piece of the sorted entries.
struct ResolveContextsKernel : ContextSort {
    using Scratch = h264::CabacTables;
    static constexpr int lookback = 256;

    int piece_count;

    [[nodiscard]] WARP_FN int start_of(const Scratch& tables, int number) const {
        const Piece& piece = pieces[number];
        if (number == piece.first_piece) return 0;  // Its first entry sets the state.
        int low = h264::surest_of_zero;
        int high = h264::surest_of_one;
        visit_items(sorted, piece.first - lookback, piece.first, no_decision, [&](int entry) {
            low = state_after(tables, low, entry);
            high = state_after(tables, high, entry);
        });
        return low == high ? low : unknown_start;
    }

    WARP_FN void operator()(int index, Scratch& tables) const {
        warp::copy(tables, h264::cabac_tables);
        warp::each([&](warp::Lane lane) {
            const int own = index * warp::width + lane;
            if (own >= piece_count) return;
            int state = unknown_start;
            // A lane goes on through the pieces after its own whose starts are unknown.
            WARP_ROLLED
            for (int number = own; number < pieces[own].end_piece; ++number) {
                const int start = start_of(tables, number);
                if ((start != unknown_start) != (number == own)) return;
                if (number == own) state = start;
                visit_items(sorted, pieces[number].first, pieces[number].end, no_decision, [&](int entry) {
                    if (entry >= 0) bins[entry >> 1] = h264::resolve(state, entry & 1);
                    state = state_after(tables, state, entry);
                });
            }
        });
    }
};

}  // namespace warp264::encoder
