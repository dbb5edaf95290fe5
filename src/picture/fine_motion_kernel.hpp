#pragma once
#include "picture/gang.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::picture {

// Left, right, up and down.
constexpr Mv diamond(int direction) {
    const int move = direction % 2 == 0 ? -1 : 1;
    return direction < 2 ? make_mv(move, 0) : make_mv(0, move);
}

// A gang for each macroblock at full size. It searches whole samples, and infers the fraction from the errors around.
// A gang that has finished repeats its last step while others go on, which changes nothing.
struct FineMotionKernel {
    using Places = warp::Lanes<GangNumbering::Place>;
    static constexpr int registers = 64;
    static constexpr int own_lines = 16 / gang_lanes;

    const MotionJob* jobs;
    GangNumbering numbering;

    // A lane's quarter of a macroblock.
    struct Source {
        Line lines[own_lines];
        int x, y;

        [[nodiscard]] WARP_FN int error(const h264::Plane& reference, Mv whole) const {
            const Band<16> band(reference, x + whole.x);
            int total = 0;
            WARP_UNROLLED
            for (int line = 0; line < own_lines; ++line)
                total += ssd(lines[line], band.line(y + whole.y + line).from(0));
            return total;
        }

        // For each way of `diamond`.
        [[nodiscard]] WARP_FN std::array<int, 4> errors_around(const h264::Plane& reference, Mv whole) const {
            const Band<18> band(reference, x + whole.x - 1);
            std::array<int, 4> totals{};
            WARP_UNROLLED
            for (int line = -1; line <= own_lines; ++line) {
                const LongLine samples = band.line(y + whole.y + line);
                if (line + 1 < own_lines) totals[2] += ssd(lines[line + 1], samples.from(1));
                if (line > 0) totals[3] += ssd(lines[line - 1], samples.from(1));
                if (line < 0 || line == own_lines) continue;
                totals[0] += ssd(lines[line], samples.from(0));
                totals[1] += ssd(lines[line], samples.from(2));
            }
            return totals;
        }
    };

    // The best of its own vector, its neighbours' and zero, in whole samples, with the squared error. A neighbour's is
    // left out if it is next to one that has been tried.
    [[nodiscard]] WARP_FN warp::Lanes<Match> choose_start(const MotionJob& job, const h264::Plane& reference,
                                                          const Places& places,
                                                          const warp::Lanes<Source>& sources) const {
        const auto coarse = [&](warp::Lane lane, Mv step) {
            const Mv mv =
                nearest_vector(job.matches[1], numbering.grid(), places[lane].x + step.x, places[lane].y + step.y);
            return make_mv((mv.x + 2) >> 2, (mv.y + 2) >> 2);
        };
        const auto near = warp::map([&](warp::Lane lane) { return coarse(lane, diamond(places[lane].member)); });
        auto tried = warp::map([&](warp::Lane lane) { return coarse(lane, Mv{}); });
        auto best = warp::map([](warp::Lane) { return Match{Mv{}, INT32_MAX}; });
        WARP_ROLLED
        for (uint32_t offered = ~0U, lacks_zero = ~0U; (offered | lacks_zero) != 0;) {
            const auto errors =
                gang_sums(warp::map([&](warp::Lane lane) { return sources[lane].error(reference, tried[lane]); }));
            best = warp::map([&](warp::Lane lane) {
                return errors[lane] < best[lane].cost ? Match{tried[lane], errors[lane]} : best[lane];
            });
            offered &= warp::ballot([&](warp::Lane lane) { return length_of(near[lane] - tried[lane]) > 1; });
            lacks_zero &= warp::ballot([&](warp::Lane lane) { return tried[lane] != Mv{}; });
            const auto in_gang = [&](warp::Lane lane) { return offered & 15U << (lane & -gang_lanes); };
            const auto next =
                warp::shuffle(near, [&](warp::Lane lane) { return warp::lowest_bit(in_gang(lane) | 1U << 31); });
            tried = warp::map([&](warp::Lane lane) { return in_gang(lane) != 0 ? next[lane] : Mv{}; });
        }
        return best;
    }

    // Where the least of a parabola through three squared errors lies, in quarter samples.
    WARP_FN static int fit(int before, int middle, int after) {
        const int curvature = before + after - 2 * middle;
        const int tilt = std::abs(before - after);
        // The error cannot fall below zero, so a nearly exact match stays where it is.
        const int quarters = int(4 * tilt > curvature && 64 * middle > curvature) +
                             int(4 * tilt > 3 * curvature && 16 * middle > curvature);
        return before > after ? quarters : -quarters;
    }

    // Takes up to two steps downhill, and returns the fractions there.
    WARP_FN static warp::Lanes<Mv> descend(const h264::Plane& reference, const warp::Lanes<Source>& sources,
                                           warp::Lanes<Match>& best) {
        warp::Lanes<int> around[4]{};
        WARP_ROLLED
        for (uint32_t moves = 0, moved = ~0U; moved != 0; ++moves) {
            const auto own =
                warp::map([&](warp::Lane lane) { return sources[lane].errors_around(reference, best[lane].mv); });
            auto winners = warp::map([&](warp::Lane lane) { return 4 * best[lane].cost; });
            WARP_UNROLLED
            for (int way = 0; way < 4; ++way) {
                around[way] = gang_sums(warp::map([&](warp::Lane lane) { return own[lane][way]; }));
                winners =
                    warp::map([&](warp::Lane lane) { return std::min(winners[lane], 4 * around[way][lane] + way); });
            }
            const auto gains = [&](warp::Lane lane) { return moves < 2 && winners[lane] >> 2 < best[lane].cost; };
            moved = warp::ballot(gains);
            best = warp::map([&](warp::Lane lane) {
                return gains(lane) ? Match{best[lane].mv + diamond(winners[lane] & 3), winners[lane] >> 2} : best[lane];
            });
        }
        return warp::map([&](warp::Lane lane) {
            return make_mv(fit(around[0][lane], best[lane].cost, around[1][lane]),
                           fit(around[2][lane], best[lane].cost, around[3][lane]));
        });
    }

    WARP_FN void operator()(int index) const {
        const MotionJob& job = jobs[numbering.job_of(index)];
        const Places places = numbering.places_of(index);
        const h264::Plane current = job.current.luma[0];
        const h264::Plane reference{job.reference.luma[0].samples, current.width, current.height};
        const auto sources = warp::map([&](warp::Lane lane) {
            Source source{{}, 16 * places[lane].x, 16 * places[lane].y + own_lines * places[lane].member};
            WARP_UNROLLED
            for (int line = 0; line < own_lines; ++line)
                source.lines[line] = line_of(current, places[lane].x, source.y + line);
            return source;
        });
        warp::Lanes<Match> best = choose_start(job, reference, places, sources);
        const auto fractions = descend(reference, sources, best);

        const auto whole = [&](warp::Lane lane) { return make_mv(4 * best[lane].mv.x, 4 * best[lane].mv.y); };
        warp::Lanes<int> plain_shares{};
        warp::Lanes<int> moved_shares{};
        WARP_ROLLED
        for (int first = 0; first < 16; first += gang_lanes) {
            const auto y = [&](warp::Lane lane) { return 16 * places[lane].y + first + places[lane].member; };
            const auto own = warp::map([&](warp::Lane lane) { return line_of(current, places[lane].x, y(lane)); });
            const auto plain = warp::map([&](warp::Lane lane) {
                return Band<16>(reference, sources[lane].x + best[lane].mv.x).line(y(lane) + best[lane].mv.y).from(0);
            });
            const auto moved = warp::map([&](warp::Lane lane) {
                return moved_line(reference, sources[lane].x, y(lane), whole(lane) + fractions[lane]);
            });
            WARP_UNROLLED
            for (int half = 0; half < 2; ++half) {
                const warp::SatdTarget target(half_of(own, half));
                add_to(plain_shares, target.shares(half_of(plain, half)));
                add_to(moved_shares, target.shares(half_of(moved, half)));
            }
        }
        const auto plain = gang_sums(plain_shares);
        const auto moved = gang_sums(moved_shares);
        warp::each([&](warp::Lane lane) {
            if (!places[lane].writes) return;
            job.matches[0][places[lane].block] = moved[lane] < plain[lane]
                                                     ? Match{whole(lane) + fractions[lane], moved[lane]}
                                                     : Match{whole(lane), plain[lane]};
        });
    }
};

}  // namespace warp264::picture
