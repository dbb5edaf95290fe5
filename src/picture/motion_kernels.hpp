// Motion between two source pictures, from the smallest level of their pyramids to the largest.
#pragma once
#include <cstdlib>

#include "h264/macroblock.hpp"
#include "picture/picture.hpp"

namespace warp264::picture {

using h264::make_mv;
using h264::Mv;

struct Match {
    Mv mv;     // in quarter samples of the full picture, at every level
    int cost;  // SAD at the smaller levels, SATD at level 0
};

// Level 0 has a match for each macroblock, and the others one for each 8x8 block of their plane.
constexpr h264::Grid blocks_at(h264::Grid grid, int level) {
    const int shift = std::max(level - 1, 0);
    return {((grid.columns - 1) >> shift) + 1, ((grid.rows - 1) >> shift) + 1};
}

struct MotionJob {
    Picture current;
    Picture reference;
    int distance;  // in frames, which sets how far to look
    Match* matches[pyramid_levels];
};

WARP_FN int length_of(Mv mv) { return std::abs(mv.x) + std::abs(mv.y); }

WARP_FN Mv nearest_vector(const Match* matches, h264::Grid blocks, int x, int y) {
    return matches[std::min(std::max(y, 0), blocks.rows - 1) * blocks.columns +
                   std::min(std::max(x, 0), blocks.columns - 1)]
        .mv;
}

// A warp for each 8x8 block of one of the smaller levels, and a lane for each candidate.
struct CoarseMotionKernel {
    const MotionJob* jobs;
    h264::Grid grid;
    int level;

    struct Search {
        h264::Plane reference;
        warp::Row rows[8];
        int x, y;
        Mv expected;  // Vectors here are in samples of this level. Straying from this one costs a little.

        [[nodiscard]] WARP_FN int sad(Mv mv) const {
            int total = 0;
            if (reference.holds(x + mv.x, y + mv.y, 8, 8)) {
                const uint8_t* first = reference.at(x + mv.x, y + mv.y);
                WARP_UNROLLED
                for (int i = 0; i < 8; ++i)
                    total += warp::sad(rows[i], warp::load_unaligned(first + i * reference.width));
            } else {
                WARP_UNROLLED
                for (int i = 0; i < 8; ++i)
                    total += warp::sad(rows[i], h264::row_across_edge(reference.samples, reference.width,
                                                                      reference.height, x + mv.x, y + mv.y + i));
            }
            return total;
        }
        [[nodiscard]] WARP_FN int penalty(Mv mv) const {
            return 6 * warp::bit_width(uint32_t(length_of(mv - expected)));
        }
    };

    static constexpr int no_cost = 1 << 20;

    // Looks at every position in strips that are 16 wide.
    [[nodiscard]] WARP_FN static Mv scan(const Search& search, int distance) {
        const int strips = distance < 2 ? 1 : distance < 4 ? 2 : distance < 8 ? 3 : 4;
        const int half_height = 2 + 3 * strips;
        auto best = warp::map([](warp::Lane) { return Match{Mv{}, no_cost}; });
        WARP_ROLLED
        for (int round = 0; round < strips * half_height; ++round)
            best = warp::map([&](warp::Lane lane) {
                const Mv mv =
                    make_mv(round % strips * 16 + lane % 16 - 8 * strips, round / strips * 2 + lane / 16 - half_height);
                const int cost = search.sad(mv) + search.penalty(mv);
                return cost < best[lane].cost ? Match{mv, cost} : best[lane];
            });
        const int winner = warp::lane_of_min(warp::map([&](warp::Lane lane) { return best[lane].cost; }));
        return warp::broadcast(warp::map([&](warp::Lane lane) { return best[lane].mv; }), winner);
    }

    // The best of the nine nearest vectors of the smaller level, and zero.
    [[nodiscard]] WARP_FN Mv inherit(Search& search, const Match* parents) const {
        const auto candidates = warp::map([&](warp::Lane lane) {
            if (lane >= 9) return Mv{};
            const Mv mv = nearest_vector(parents, blocks_at(grid, level + 1), search.x / 16 + lane % 3 - 1,
                                         search.y / 16 + lane / 3 - 1);
            const int half = 2 << level;
            return make_mv((mv.x + half) >> (level + 2), (mv.y + half) >> (level + 2));
        });
        search.expected = warp::broadcast(candidates, 4);
        const auto costs = warp::map([&](warp::Lane lane) {
            return lane < 10 ? search.sad(candidates[lane]) + search.penalty(candidates[lane]) : no_cost;
        });
        return warp::broadcast(candidates, warp::lane_of_min(costs));
    }

    // Where between three costs the least lies, taking them for a V, in steps of 1 / `steps`.
    WARP_FN static int fit(int before, int middle, int after, int steps) {
        const int slope = std::max(before, after) - middle + 8;
        if (slope <= 8) return 0;
        const int offset = std::min((std::abs(before - after) * steps + slope) / (2 * slope), steps / 2);
        return before > after ? offset : -offset;
    }

    [[nodiscard]] WARP_FN Match settle(const Search& search, Mv centre) const {
        const auto at = [&](int lane) { return centre + make_mv(lane % 5 - 2, lane / 5 - 2); };
        const auto sads = warp::map([&](warp::Lane lane) { return lane < 25 ? search.sad(at(lane)) : no_cost; });
        const int best =
            warp::lane_of_min(warp::map([&](warp::Lane lane) { return sads[lane] + search.penalty(at(lane)); }));
        const int cost = warp::broadcast(sads, best);
        const int steps = 4 << level;
        const auto fraction = [&](int place, int stride) {
            if (place == 0 || place == 4) return 0;
            return fit(warp::broadcast(sads, best - stride), cost, warp::broadcast(sads, best + stride), steps);
        };
        return {make_mv(at(best).x * steps + fraction(best % 5, 1), at(best).y * steps + fraction(best / 5, 5)), cost};
    }

    WARP_FN void operator()(int index) const {
        const h264::Grid blocks = blocks_at(grid, level);
        const MotionJob& job = jobs[index / blocks.count()];
        const int block = index % blocks.count();
        Search search{job.reference.luma[level], {}, block % blocks.columns * 8, block / blocks.columns * 8, Mv{}};
        const h264::Plane current = job.current.luma[level];
        const warp::Block rows =
            warp::map([&](warp::Lane lane) { return lane < 8 ? current.row(search.x, search.y + lane) : 0; });
        WARP_UNROLLED
        for (int i = 0; i < 8; ++i) search.rows[i] = warp::broadcast(rows, i);
        const Mv centre =
            level == pyramid_levels - 1 ? scan(search, job.distance) : inherit(search, job.matches[level + 1]);
        const Match match = settle(search, centre);
        warp::once([&] { job.matches[level][block] = match; });
    }
};

// Nearly linear interpolation, by quarters.
WARP_FN warp::Row between(warp::Row a, warp::Row b, int quarters) {
    if (quarters == 0) return a;
    const warp::Row middle = warp::average(a, b);
    // Rounding down the second time undoes the bias of the first.
    return quarters == 2 ? middle : ~warp::average(~middle, ~(quarters == 1 ? a : b));
}

// Eight samples moved by `mv`, interpolated linearly.
WARP_FN warp::Row moved_row(const h264::Plane& plane, int x, int y, Mv mv) {
    const int left = x + (mv.x >> 2);
    const int top = y + (mv.y >> 2);
    const bool inside = plane.holds(left, top, 9, 2);
    const auto across = [&](int line) {
        const auto edge = [&](int column) {
            return h264::row_across_edge(plane.samples, plane.width, plane.height, column, line);
        };
        const auto [first, second] =
            inside ? warp::load_nine(plane.at(left, line)) : warp::RowPair{edge(left), edge(left + 1)};
        return between(first, second, mv.x & 3);
    };
    return between(across(top), across(top + 1), mv.y & 3);
}

WARP_FN warp::Block moved_block(const h264::Plane& plane, int mb_x, int mb_y, Mv mv) {
    return warp::map([&](warp::Lane lane) {
        return moved_row(plane, 16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane), mv);
    });
}

// Left, right, up and down.
constexpr Mv diamond(int direction, int step) {
    const int move = direction % 2 == 0 ? -step : step;
    return direction < 2 ? make_mv(move, 0) : make_mv(0, move);
}

// A warp for each macroblock at full size. It searches whole samples, and infers the fraction from the errors around.
struct FineMotionKernel {
    const MotionJob* jobs;
    h264::Grid grid;

    // Where the least of a parabola through three squared errors lies, in quarter samples.
    WARP_FN static int fit(int before, int middle, int after) {
        const int curvature = before + after - 2 * middle;
        const int tilt = std::abs(before - after);
        // The error cannot fall below zero, so a nearly exact match stays where it is.
        const int quarters = int(4 * tilt > curvature && 64 * middle > curvature) +
                             int(4 * tilt > 3 * curvature && 16 * middle > curvature);
        return before > after ? quarters : -quarters;
    }

    WARP_FN void operator()(int index) const {
        const MotionJob& job = jobs[index / grid.count()];
        const int block = index % grid.count();
        const int x = block % grid.columns;
        const int y = block / grid.columns;
        const h264::Plane reference = job.reference.luma[0];
        const warp::Block source = load_luma(job.current.luma[0], x, y);
        const auto shifted = [&](Mv whole) {
            return warp::map([&](warp::Lane lane) {
                return reference.row(16 * x + warp::block_x(lane) + whole.x, 16 * y + warp::block_y(lane) + whole.y);
            });
        };
        const auto error = [&](Mv whole) { return warp::sum(warp::row_ssd(source, shifted(whole))); };

        // Its own vector, its neighbours' and zero.
        const auto near = warp::map([&](warp::Lane lane) {
            const Mv step = lane >= 1 && lane <= 4 ? diamond(lane - 1, 1) : Mv{};
            const Mv mv = lane < 5 ? nearest_vector(job.matches[1], grid, x + step.x, y + step.y) : Mv{};
            return make_mv((mv.x + 2) >> 2, (mv.y + 2) >> 2);
        });
        Mv centre{};
        int least = INT32_MAX;
        for (uint32_t offered = 0x3f; offered != 0;) {
            const Mv whole = warp::broadcast(near, warp::lowest_bit(offered));
            offered &=
                ~warp::ballot([&](warp::Lane lane) { return length_of(near[lane] - whole) <= (lane < 5 ? 1 : 0); });
            if (const int cost = error(whole); cost < least) {
                least = cost;
                centre = whole;
            }
        }
        int around[4];
        WARP_ROLLED
        for (int moves = 0;; ++moves) {
            int best = least * 4;
            WARP_UNROLLED
            for (int direction = 0; direction < 4; ++direction) {
                around[direction] = error(centre + diamond(direction, 1));
                best = std::min(best, around[direction] * 4 + direction);
            }
            if (best / 4 >= least || moves == 2) break;
            least = best / 4;
            centre = centre + diamond(best % 4, 1);
        }
        Match match{make_mv(4 * centre.x, 4 * centre.y), warp::satd(source, shifted(centre))};
        const Mv fraction = make_mv(fit(around[0], least, around[1]), fit(around[2], least, around[3]));
        if (fraction != Mv{}) {
            const int cost = warp::satd(source, moved_block(reference, x, y, match.mv + fraction));
            if (cost < match.cost) match = {match.mv + fraction, cost};
        }
        warp::once([&] { job.matches[0][block] = match; });
    }
};

}  // namespace warp264::picture
