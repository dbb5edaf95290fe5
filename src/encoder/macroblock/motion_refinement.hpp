// Motion search against the real references.
//
// Every lane keeps the best vector for its quadrant as part of the shape in its two low bits. So one measurement of
// the whole macroblock serves all nine partitions, and all partitions of a shape are refined at once.
#pragma once
#include "encoder/macroblock/workspace.hpp"
#include "h264/motion_prediction.hpp"

namespace warp264::encoder {

using h264::Mv;
using h264::Shape;

WARP_FN int mv_bits(Mv mv, Mv predicted) {
    return 2 * (warp::bit_width(uint32_t(std::abs(mv.x - predicted.x))) +
                warp::bit_width(uint32_t(std::abs(mv.y - predicted.y)))) +
           2;
}

// The nearest vector that the frame allows, with `margin` quarter samples to spare.
WARP_FN Mv within_limits(const FrameJob& frame, Mv mv, int margin) {
    return h264::make_mv(std::min(std::max<int>(mv.x, frame.least_mv.x + margin), frame.most_mv.x - margin),
                         std::min(std::max<int>(mv.y, frame.least_mv.y + margin), frame.most_mv.y - margin));
}

// Turns quadrants' values into those of each lane's partition.
WARP_FN warp::Lanes<int> partition_sums(const warp::Lanes<int>& quadrants) {
    const auto beside = warp::shuffle(quadrants, [](warp::Lane lane) { return lane ^ 8; });
    const auto across =
        warp::map([&](warp::Lane lane) { return quadrants[lane] + ((lane & 1) != 0 ? 0 : beside[lane]); });
    const auto below = warp::shuffle(across, [](warp::Lane lane) { return lane ^ 16; });
    return warp::map([&](warp::Lane lane) { return across[lane] + ((lane & 2) != 0 ? 0 : below[lane]); });
}

// The nine half-sample positions around one, by y and x. The 25 quarter positions among them need no more loads.
struct Patch {
    warp::Row at[3][3];
    bool diagonals_cross;  // The nearest diagonal positions lie between a row and a column neighbour.
};

// Neighbour 0 to 7 of the middle of a square, row by row.
constexpr int ring_x(int neighbour) { return (0x21020210 >> 4 * neighbour & 3) - 1; }
constexpr int ring_y(int neighbour) { return (0x22211000 >> 4 * neighbour & 3) - 1; }

WARP_FN warp::Row quarter_neighbour(const Patch& patch, int x, int y) {
    const bool cross = x != 0 && y != 0 && patch.diagonals_cross;
    return warp::average(cross ? patch.at[1][1 + x] : patch.at[1][1],
                         cross ? patch.at[1 + y][1] : patch.at[1 + y][1 + x]);
}

class ListSearch {
public:
    WARP_FN ListSearch(Workspace& ws, int list, const warp::Block& target) : ws_(ws), list_(list), target_(target) {}

    WARP_FN void forget() {
        warp::each([&](warp::Lane lane) { best(lane) = {Mv{}, no_cost, 0}; });
    }
    WARP_FN void load() {
        warp::each([&](warp::Lane lane) { best(lane) = ws_.found[list_][lane / 8][lane % 4]; });
    }

    // With `merge`, only where it beats what is stored.
    WARP_FN void store(bool merge) const {
        warp::each([&](warp::Lane lane) {
            if (lane % 8 >= 4) return;
            Found& stored = ws_.found[list_][lane / 8][lane % 4];
            if (!merge || best(lane).cost < stored.cost) stored = best(lane);
        });
    }

    [[nodiscard]] WARP_FN int whole_cost() const { return best(0).cost; }

    // Lane 8 * quadrant + n offers that quadrant's part of candidate n, for the partitions of `shape`.
    // Those in the mask `offered` are tried.
    WARP_FN void try_candidates(Shape shape, const warp::Lanes<Mv>& wanted, const warp::Lanes<int>& refs,
                                uint32_t offered) {
        const auto vectors = warp::map([&](warp::Lane lane) { return within_limits(ws_.frame, wanted[lane], 0); });
        auto satds = warp::map([](warp::Lane) { return untried; });
        while (offered != 0) {
            const int candidate = warp::lowest_bit(offered);
            const auto own = [&](warp::Lane lane) { return (lane & 24) + candidate; };
            const auto mv = warp::shuffle(vectors, own);
            const auto ref = warp::shuffle(refs, own);
            const uint32_t differs =
                warp::ballot([&](warp::Lane lane) { return vectors[lane] != mv[lane] || refs[lane] != ref[lane]; });
            offered &= differs | differs >> 8 | differs >> 16 | differs >> 24;
            const auto satd =
                warp::quadrant_satd(target_, warp::map([&](warp::Lane lane) {
                                        const h264::LumaPlanes luma = plane(ref[lane]);
                                        return h264::PendingLuma(luma, place(luma, lane, mv[lane], 0)).samples();
                                    }));
            satds = warp::map([&](warp::Lane lane) { return lane % 8 == candidate ? satd[lane] : satds[lane]; });
        }
        consider(shape, satds, vectors, refs);
    }

    // Walks downhill by half samples for up to `rounds` steps, then looks at the quarter samples around.
    WARP_FN void refine(Shape shape, int rounds) {
        const auto own = [&](warp::Lane lane) { return (lane & 24) | shape; };
        const auto refs = warp::map([&](warp::Lane lane) { return best(own(lane)).ref(); });
        auto centres = warp::map([&](warp::Lane lane) { return best(own(lane)).mv; });
        WARP_ROLLED
        for (int round = 0;; ++round) {
            centres = warp::map([&](warp::Lane lane) {
                const Mv mv = within_limits(ws_.frame, centres[lane], 2);
                return h264::make_mv(mv.x & ~1, mv.y & ~1);
            });
            const auto patches =
                warp::map([&](warp::Lane lane) { return load_patch(lane, refs[lane], centres[lane]); });
            const auto here = consider(
                shape, warp::quadrant_satd(target_, warp::map([&](warp::Lane lane) { return patches[lane].at[1][1]; })),
                centres, refs);
            if (round < rounds) {
                const auto around = ring(centres, 2);
                const auto there = consider(
                    shape, ring_satds([&](warp::Lane lane, int x, int y) { return patches[lane].at[1 + y][1 + x]; }),
                    around, refs);
                const auto moves = [&](warp::Lane lane) { return there[lane] >> 3 < here[lane] >> 3; };
                if ((warp::ballot(moves) & 0x01010101U << shape) != 0) {
                    const auto winners =
                        warp::shuffle(around, [&](warp::Lane lane) { return (lane & 24) + (there[lane] & 7); });
                    centres = warp::shuffle(
                        warp::map([&](warp::Lane lane) { return moves(lane) ? winners[lane] : centres[lane]; }), own);
                    continue;
                }
            }
            consider(shape,
                     ring_satds([&](warp::Lane lane, int x, int y) { return quarter_neighbour(patches[lane], x, y); }),
                     ring(centres, 1), refs);
            return;
        }
    }

private:
    static constexpr int untried = 1 << 20;

    [[nodiscard]] WARP_FN Found& best(int lane) const { return ws_.found_by_lane[lane]; }

    [[nodiscard]] WARP_FN h264::LumaPlanes plane(int ref) const {
        return ws_.frame.references.pictures[list_][ref].luma;
    }

    [[nodiscard]] WARP_FN h264::QuarterPlace place(const h264::LumaPlanes& luma, int lane, Mv mv, int margin) const {
        return h264::quarter_place(luma, 16 * ws_.x + warp::block_x(lane), 16 * ws_.y + warp::block_y(lane), mv,
                                   margin);
    }

    [[nodiscard]] WARP_FN Patch load_patch(int lane, int ref, Mv centre) const {
        const h264::LumaPlanes luma = plane(ref);
        const auto [x, y] = place(luma, lane, centre, 2);
        warp::PendingRow rows[3][2];
        WARP_UNROLLED
        for (int n = 0; n < 6; ++n)
            rows[n / 2][n % 2] = h264::start_loading_halves(luma, (x >> 1) - 1 + n % 2, (y >> 1) - 1 + n / 2);
        Patch patch{{}, ((x ^ y) & 2) == 0};
        WARP_UNROLLED
        for (int row = 0; row < 3; ++row) {
            const auto [left, right] = rows[row][0].nine();
            patch.at[row][0] = left;
            patch.at[row][1] = rows[row][1].eight();
            patch.at[row][2] = right;
        }
        return patch;
    }

    WARP_FN static warp::Lanes<Mv> ring(const warp::Lanes<Mv>& centres, int step) {
        return warp::map([&](warp::Lane lane) {
            return centres[lane] + h264::make_mv(step * ring_x(lane % 8), step * ring_y(lane % 8));
        });
    }

    // Lane 8 * quadrant + n receives the quadrant's SATD for neighbour n, whose rows are row_at(lane, x, y).
    template <class RowAt>
    [[nodiscard]] WARP_FN warp::Lanes<int> ring_satds(RowAt row_at) const {
        warp::Lanes<int> shares[8];
        WARP_UNROLLED
        for (int n = 0; n < 8; ++n)
            shares[n] = target_.shares(warp::map([&](warp::Lane lane) { return row_at(lane, ring_x(n), ring_y(n)); }));
        return warp::combine_each(shares, [](int a, int b) { return a + b; });
    }

    // Takes eight measured candidates, laid out as for `try_candidates`, and keeps the best for each partition within
    // those of `shape`. Each lane receives 8 * cost + n of the best of these eight for its own partition.
    WARP_FN warp::Lanes<int> consider(Shape shape, const warp::Lanes<int>& satds, const warp::Lanes<Mv>& vectors,
                                      const warp::Lanes<int>& refs) {
        const auto rates = warp::map([&](warp::Lane lane) {
            return ws_.rates.satd_of(mv_bits(vectors[lane], ws_.inter.predicted[list_][refs[lane]]) + 2 * refs[lane]);
        });
        const auto plus = [](const warp::Lanes<int>& lanes, int partner) {
            const auto other = warp::shuffle(lanes, [&](warp::Lane lane) { return lane ^ partner; });
            return warp::map([&](warp::Lane lane) { return lanes[lane] + other[lane]; });
        };
        const auto across = plus(satds, 8);
        warp::Lanes<int> keys[4] = {plus(across, 16), plus(satds, 16), across, satds};  // by shape
        for (auto& key : keys)
            key = warp::map([&](warp::Lane lane) { return 8 * (key[lane] + rates[lane]) + lane % 8; });
        const auto of_four = warp::combine_each(keys, [](int a, int b) { return std::min(a, b); });
        const auto other_four = warp::shuffle(of_four, [](warp::Lane lane) { return lane ^ 4; });
        const auto least = warp::map([&](warp::Lane lane) { return std::min(of_four[lane], other_four[lane]); });
        const auto winner = [&](warp::Lane lane) { return (lane & 24) + (least[lane] & 7); };
        const auto mv = warp::shuffle(vectors, winner);
        const auto rate_and_ref =
            warp::shuffle(warp::map([&](warp::Lane lane) { return 4 * rates[lane] + refs[lane]; }), winner);
        warp::each([&](warp::Lane lane) {
            const int cost = least[lane] >> 3;
            if ((int(lane) & shape) == shape && cost < best(lane).cost)
                best(lane) = {mv[lane], cost, rate_and_ref[lane]};
        });
        return least;
    }

    Workspace& ws_;
    int list_;
    warp::SatdTarget target_;
};

// The predicted vector, the lookahead's, the neighbours', zero, and the lookahead's for what is still to be coded.
WARP_FN warp::Lanes<Mv> starting_vectors(const Workspace& ws, int list, int ref) {
    const FrameJob& frame = ws.frame;
    const int scale_q4 = ref == 0 ? 16 : 16 * frame.distances[list][ref] / frame.distances[list][0];
    const Mv guide = ref == 0 ? ws.analysis.mv[list] : ws.found[list][0][h264::shape_16x16].mv;
    const auto scaled = [&](int value) { return std::min(std::max((value * scale_q4 + 8) >> 4, -8192), 8191); };
    return warp::map([&](warp::Lane lane) {
        const int n = lane % 8;
        if (n >= 6) {
            const int x = std::min(ws.x + n % 2, frame.grid.columns - 1);
            return frame.analysis[std::min(ws.y + 1 - n % 2, frame.grid.rows - 1) * frame.grid.columns + x].mv[list];
        }
        const h264::ListMotion neighbour = h264::motion_at(ws.around, list,
                                                           n == 2   ? -1
                                                           : n == 3 ? 0
                                                                    : 2,
                                                           n == 2 ? 0 : -1);
        return n == 0                          ? ws.inter.predicted[list][ref]
               : n == 1                        ? h264::make_mv(scaled(guide.x), scaled(guide.y))
               : n < 5 && neighbour.ref == ref ? neighbour.mv
                                               : Mv{};
    });
}

WARP_FN ListSearch search_in(Workspace& ws, int list) {
    const h264::Weights& weights = ws.frame.references.weights;
    return {ws, list, warp::map([&](warp::Lane lane) {
                return weights.used ? weights.of[0].undo(ws.source.luma[lane]) : ws.source.luma[lane];
            })};
}

// For the whole macroblock.
WARP_LARGE void search_reference(Workspace& ws, int list, int ref) {
    ListSearch search = search_in(ws, list);
    search.forget();
    search.try_candidates(h264::shape_16x16, starting_vectors(ws, list, ref),
                          warp::map([&](warp::Lane) { return ref; }), ref == 0 ? 0xff : 0x03);
    ws.convoy->close_up();
    if (ref == 0 || search.whole_cost() < ws.found[list][0][h264::shape_16x16].cost * 9 / 8)
        search.refine(h264::shape_16x16, ws.frame.effort.search_rounds);
    search.store(ref > 0);
}

// Quadrants are refined, and each half tries the vectors of its two quadrants.
WARP_LARGE void search_partitions(Workspace& ws, int list, Shape shape) {
    ListSearch search = search_in(ws, list);
    search.load();
    ws.convoy->close_up();
    if (shape == h264::shape_8x8) {
        search.refine(shape, ws.frame.effort.search_rounds);
    } else {
        const auto offered = [&](warp::Lane lane) -> const Found& {
            return ws.found[list][(lane / 8 & shape) | lane % 2 * (3 - shape)][h264::shape_8x8];
        };
        search.try_candidates(shape, warp::map([&](warp::Lane lane) { return offered(lane).mv; }),
                              warp::map([&](warp::Lane lane) { return offered(lane).ref(); }), 0x03);
    }
    search.store(false);
}

// Fills ws.found, refined for the whole macroblock only.
WARP_FN void search_whole(Workspace& ws, int lists) {
    warp::for_each(lists * h264::max_refs, [&](int index) {
        const int list = index / h264::max_refs;
        const int ref = index % h264::max_refs;
        ws.inter.predicted[list][ref] = h264::predict_mv(ws.around, list, h264::shape_16x16, 0, ref);
    });
    WARP_ROLLED
    for (int list = 0; list < lists; ++list) {
        WARP_ROLLED
        for (int ref = 0; ref < ws.frame.references.count[list]; ++ref) search_reference(ws, list, ref);
    }
    if (lists == 1) ws.convoy->close_up();  // with those that have two
}

}  // namespace warp264::encoder
