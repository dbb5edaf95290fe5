// Motion search against the real references.
//
// Every lane keeps the best vector for its quadrant as part of the shape in its two low bits. So one measurement of
// the whole macroblock serves all nine partitions, and all partitions of a shape are refined at once.
#pragma once
#include "encoder/macroblock/workspace.hpp"
#include "h264/motion_prediction.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::encoder {

using h264::Mv;
using h264::Shape;

WARP_FN int mv_bits(Mv difference) {
    return 2 * (warp::bit_width(uint32_t(std::abs(difference.x))) + warp::bit_width(uint32_t(std::abs(difference.y)))) + 2;
}

// Turns quadrants' values into those of each lane's partition.
WARP_FN warp::Lanes<int> partition_sums(const warp::Lanes<int>& quadrants) {
    const auto beside = warp::shuffle(quadrants, [](warp::Lane lane) { return lane ^ 8; });
    const auto across = warp::map([&](warp::Lane lane) { return quadrants[lane] + ((lane & 1) != 0 ? 0 : beside[lane]); });
    const auto below = warp::shuffle(across, [](warp::Lane lane) { return lane ^ 16; });
    return warp::map([&](warp::Lane lane) { return across[lane] + ((lane & 2) != 0 ? 0 : below[lane]); });
}

class ListSearch {
public:
    WARP_FN ListSearch(Workspace& ws, int list) : ws_(ws), list_(list), source_(h264::luma_of(ws.source)) {}

    WARP_FN void forget() {
        best_ = warp::map([](warp::Lane) { return Found{Mv{}, 0, no_cost, 0}; });
    }
    WARP_FN void load() {
        best_ = warp::map([&](warp::Lane lane) { return ws_.inter.found[list_][lane / 8][lane % 4]; });
    }

    // With `merge`, only where it beats what is stored.
    WARP_FN void store(bool merge) const {
        warp::each([&](warp::Lane lane) {
            if (lane % 8 >= 4) return;
            Found& stored = ws_.inter.found[list_][lane / 8][lane % 4];
            if (!merge || best_[lane].cost() < stored.cost()) stored = best_[lane];
        });
    }

    [[nodiscard]] WARP_FN int whole_cost() const {
        return warp::broadcast(warp::map([&](warp::Lane lane) { return best_[lane].cost(); }), 0);
    }

    // Tries a vector for each partition of `shape`. Returns whether that shape gained.
    WARP_FN bool offer(Shape shape, const warp::Lanes<Mv>& wanted, const warp::Lanes<int>& refs) {
        const FrameJob& frame = ws_.frame;
        const auto vectors = warp::map([&](warp::Lane lane) {
            return h264::make_mv(std::min(std::max(wanted[lane].x, frame.least_mv.x), frame.most_mv.x),
                                 std::min(std::max(wanted[lane].y, frame.least_mv.y), frame.most_mv.y));
        });
        const warp::Block prediction = warp::map([&](warp::Lane lane) {
            return h264::predict_luma_row(frame.references.pictures[list_][refs[lane]].luma, 16 * ws_.x + warp::block_x(lane),
                                          16 * ws_.y + warp::block_y(lane), vectors[lane]);
        });
        const auto satds = partition_sums(warp::quadrant_satd(source_, prediction));
        const auto offered = warp::map([&](warp::Lane lane) {
            const int bits = mv_bits(vectors[lane] - ws_.inter.predicted[list_][refs[lane]]) + 2 * refs[lane];
            return Found{vectors[lane], refs[lane], satds[lane], ws_.rates.satd_of(bits)};
        });
        const auto gains = [&](warp::Lane lane) { return (int(lane) & shape) == shape && offered[lane].cost() < best_[lane].cost(); };
        const bool gained = (warp::ballot(gains) & 0x01010101U << shape) != 0;
        best_ = warp::map([&](warp::Lane lane) { return gains(lane) ? offered[lane] : best_[lane]; });
        return gained;
    }

    // Each lane receives the best vector and reference that lane from(lane) holds.
    template <class From>
    [[nodiscard]] WARP_FN warp::Lanes<Mv> vectors_of(From from) const {
        return warp::shuffle(warp::map([&](warp::Lane lane) { return best_[lane].mv; }), from);
    }
    template <class From>
    [[nodiscard]] WARP_FN warp::Lanes<int> refs_of(From from) const {
        return warp::shuffle(warp::map([&](warp::Lane lane) { return best_[lane].ref; }), from);
    }

    // Walks downhill, with steps from `first_step` quarter samples down to one.
    WARP_FN void descend(Shape shape, int first_step) {
        const auto own = [&](warp::Lane lane) { return (lane & 24) | shape; };
        const auto refs = refs_of(own);
        WARP_ROLLED
        for (int step = first_step; step > 0; step /= 2) {
            // Ends when all four directions in turn have failed.
            int failures = 0;
            WARP_ROLLED
            for (int tries = 0; tries < 4 * ws_.frame.effort.search_rounds && failures < 4; ++tries) {
                const Mv move = picture::diamond((tries & 1) * 2 + (tries >> 1 & 1), step);
                const auto centres = vectors_of(own);
                const bool gained = offer(shape, warp::map([&](warp::Lane lane) { return centres[lane] + move; }), refs);
                failures = gained ? 0 : failures + 1;
            }
        }
    }

private:
    Workspace& ws_;
    int list_;
    warp::Block source_;
    warp::Lanes<Found> best_;
};

// The lookahead's vector, the predicted one, the neighbours' and zero.
WARP_FN warp::Lanes<Mv> starting_vectors(const Workspace& ws, int list, int ref) {
    const h264::MotionNeighbours near = h264::motion_neighbours(ws.around, list, h264::shape_16x16, 0);
    const int* distances = ws.frame.distances[list];
    const int scale_q4 = ref == 0 ? 16 : 16 * distances[ref] / distances[0];
    const Mv guide = ref == 0 ? ws.analysis.mv[list] : ws.inter.found[list][0][h264::shape_16x16].mv;
    const auto scaled = [&](int value) { return std::min(std::max((value * scale_q4 + 8) >> 4, -8192), 8191); };
    return warp::map([&](warp::Lane lane) {
        if (lane == 0) return ws.inter.predicted[list][ref];
        if (lane == 1) return h264::make_mv(scaled(guide.x), scaled(guide.y));
        const h264::ListMotion neighbour = lane == 2 ? near.a : lane == 3 ? near.b : near.c;
        return lane < 5 && neighbour.ref == ref ? neighbour.mv : Mv{};
    });
}

// Fills ws.inter.found for one list, refined for the whole macroblock only.
WARP_CALL void search_whole(Workspace& ws, int list) {
    ListSearch search(ws, list);
    WARP_ROLLED
    for (int ref = 0; ref < ws.frame.references.count[list]; ++ref) {
        const Mv predicted = h264::predict_mv(ws.around, list, h264::shape_16x16, 0, ref);
        warp::once([&] { ws.inter.predicted[list][ref] = predicted; });
        const auto refs = warp::map([&](warp::Lane) { return ref; });
        search.forget();
        picture::for_each_distinct(starting_vectors(ws, list, ref), ref == 0 ? 0x3f : 0x03, [&](Mv mv) {
            search.offer(h264::shape_16x16, warp::map([&](warp::Lane) { return mv; }), refs);
        });
        if (ref == 0 || search.whole_cost() < ws.inter.found[list][0][h264::shape_16x16].cost() * 9 / 8)
            search.descend(h264::shape_16x16, 2);
        search.store(ref > 0);
    }
}

WARP_CALL void search_partitions(Workspace& ws, int list, Shape shape) {
    ListSearch search(ws, list);
    search.load();
    if (shape != h264::shape_8x8) {
        // Each half tries the vectors of its two quadrants.
        WARP_ROLLED
        for (int second = 0; second < 2; ++second) {
            const auto quadrant = [&](warp::Lane lane) { return 8 * ((lane / 8 & shape) | second * (3 - shape)) + h264::shape_8x8; };
            search.offer(shape, search.vectors_of(quadrant), search.refs_of(quadrant));
        }
    }
    search.descend(shape, shape == h264::shape_8x8 ? 4 : 1);
    search.store(false);
}

}  // namespace warp264::encoder
