// A new picture between two others. Vectors here go from the earlier picture to the later, through a place in the new.
#pragma once
#include "picture/change_kernel.hpp"
#include "picture/gang.hpp"
#include "picture/surface.hpp"
#include "picture/temporal_filter_kernel.hpp"

namespace warp264::picture {

// The two pictures, and where the new one lies.
struct Interval {
    Picture earlier, later;
    const Match* forward;   // of the earlier picture's macroblocks
    const Match* backward;  // of the later one's
    h264::Grid grid;
    int phase_q8;

    // Each macroblock is four cells.
    [[nodiscard]] constexpr h264::Grid cells() const { return {2 * grid.columns, 2 * grid.rows}; }

    [[nodiscard]] WARP_FN Mv to_earlier(Mv mv) const {
        return make_mv(-((mv.x * phase_q8 + 128) >> 8), -((mv.y * phase_q8 + 128) >> 8));
    }
    [[nodiscard]] WARP_FN Mv to_later(Mv mv) const { return mv + to_earlier(mv); }

    // That of the macroblock which holds a place, once the place is moved.
    [[nodiscard]] WARP_FN Mv vector_at(const Match* matches, int x, int y, Mv move) const {
        return nearest_vector(matches, grid, (x + (move.x >> 2)) >> 4, (y + (move.y >> 2)) >> 4);
    }
};

// Gives each cell one of the vectors that the searches found nearby. A warp for each cell, and a lane for each
// candidate.
struct ChoosePathsKernel {
    static constexpr int searched = 18;  // candidates; the next is zero

    Interval interval;
    Mv* paths;

    // Even lanes look where this place came from, and odd ones where it goes.
    [[nodiscard]] WARP_FN Mv candidate(int lane, int x, int y) const {
        if (lane >= searched) return {};
        const Interval& in = interval;
        const int around = (lane / 2 + 4) % 9, left = x + 16 * (around % 3 - 1), top = y + 16 * (around / 3 - 1);
        if (lane % 2 == 0)
            return in.vector_at(in.forward, left, top, in.to_earlier(in.vector_at(in.forward, x, y, {})));
        return Mv{} - in.vector_at(in.backward, left, top, in.to_later(Mv{} - in.vector_at(in.backward, x, y, {})));
    }

    // Of the 16x16 samples at the two ends. Detail that agrees counts against it: else a thin thing that moves would
    // lose to the plain background, which agrees along any vector.
    [[nodiscard]] WARP_FN int disagreement(Mv mv, int x, int y) const {
        const auto moved = [&](const Picture& picture, Mv move) {
            return warp::map([&](warp::Lane lane) {
                return moved_line(picture.luma[0], x - 8 + warp::block_x(lane), y - 8 + warp::block_y(lane), move)
                    .halves[0];
            });
        };
        const warp::Block earlier = moved(interval.earlier, interval.to_earlier(mv));
        const warp::Block later = moved(interval.later, interval.to_later(mv));
        const warp::Block mean = warp::map([&](warp::Lane lane) { return warp::average(earlier[lane], later[lane]); });
        const int level = (warp::sum(warp::map([&](warp::Lane lane) { return warp::sad(mean[lane], 0); })) + 128) >> 8;
        return warp::sum(warp::map([&](warp::Lane lane) {
            return warp::sad(earlier[lane], later[lane]) - warp::sad(mean[lane], warp::repeat(level)) / 2;
        }));
    }

    WARP_FN void operator()(int index) const {
        const int cell_x = index % interval.cells().columns, cell_y = index / interval.cells().columns;
        const int x = 8 * cell_x + 4, y = 8 * cell_y + 4;
        const auto vectors = warp::map([&](warp::Lane lane) { return candidate(lane, x, y); });
        Mv best{};
        int least = INT32_MAX;
        // Cells take from the two searches in turn, like a chessboard, so that the blend evens out the errors of each.
        for (uint32_t offered = (0x15555 << (cell_x + cell_y) % 2) | 1 << searched; offered != 0;) {
            const Mv mv = warp::broadcast(vectors, warp::lowest_bit(offered));
            const auto distances = warp::map([&](warp::Lane lane) { return length_of(vectors[lane] - mv); });
            offered &= ~warp::ballot([&](warp::Lane lane) { return distances[lane] <= 1; });
            const int straying = warp::sum(
                warp::map([&](warp::Lane lane) { return lane < searched ? std::min(distances[lane], 128) : 0; }));
            if (const int cost = disagreement(mv, x, y) + 3 * straying + 4 * length_of(mv); cost < least) {
                least = cost;
                best = mv;
            }
        }
        warp::once([&] { paths[index] = best; });
    }
};

// Each sample is a blend of what the vectors of the nine nearest cells show there. A vector counts less where its two
// ends differ, as they do where something covers one of them, so the outlines of moving things stay sharp.
// A warp for each macroblock.
struct RenderBetweenKernel {
    // A cut is badly predicted, or rather badly and much worse than the interval before.
    static constexpr int sure_cut_share_q8 = 190, likely_cut_share_q8 = 140, cut_error_rise = 3;

    Interval interval;
    const Mv* paths;
    // At quarter size, where noise does not count, and then at half size, where fine texture can be followed.
    const Change* changes;
    const Change* changes_before;  // zero if there were none
    Canvas to;

    [[nodiscard]] WARP_FN bool is_cut() const {
        const bool has_risen = changes_before->detail > 0 && changes->error / cut_error_rise > changes_before->error;
        const int64_t share_q8 = has_risen ? likely_cut_share_q8 : sure_cut_share_q8;
        const auto exceeds = [&](const Change& change) {
            return int64_t{256} * change.capped_error >= share_q8 * change.detail;
        };
        return exceeds(changes[0]) && exceeds(changes[1]);
    }

    [[nodiscard]] WARP_FN Mv path_at(int cell_x, int cell_y) const {
        const h264::Grid cells = interval.cells();
        return paths[std::min(std::max(cell_y, 0), cells.rows - 1) * cells.columns +
                     std::min(std::max(cell_x, 0), cells.columns - 1)];
    }

    // Of the cell before (0), the cell itself or the one after (2), to one of eight columns or rows.
    WARP_FN static int nearness(int neighbour, int place) {
        return std::max(28 - std::abs(2 * place - 7 - 16 * (neighbour - 1)), 0);
    }

    // A picture has nothing to say beyond its edges.
    [[nodiscard]] WARP_FN int share_of_later_q6(Mv mv, int x, int y) const {
        const auto is_inside = [&](Mv move) {
            return uint32_t(x + (move.x >> 2)) < uint32_t(to.width) &&
                   uint32_t(y + (move.y >> 2)) < uint32_t(to.height);
        };
        const bool in_earlier = is_inside(interval.to_earlier(mv)), in_later = is_inside(interval.to_later(mv));
        return in_earlier == in_later ? (interval.phase_q8 + 2) >> 2 : in_later ? 64 : 0;
    }

    // The `count` samples across a cell at (x, y) of the luma, of which moved(picture, mv) gives one picture's.
    template <int count, class Moved>
    [[nodiscard]] WARP_FN warp::Row blend(int x, int y, bool is_uniform, Moved moved) const {
        int sums[count] = {}, weights[count] = {};
        WARP_ROLLED
        for (int n = is_uniform ? 4 : 0; n < (is_uniform ? 5 : 9); ++n) {
            const Mv mv = path_at(x / 8 + n % 3 - 1, y / 8 + n / 3 - 1);
            const warp::Row earlier = moved(interval.earlier, interval.to_earlier(mv));
            const warp::Row later = moved(interval.later, interval.to_later(mv));
            const int later_q6 = share_of_later_q6(mv, x + 4, y);
            WARP_UNROLLED
            for (int i = 0; i < count; ++i) {
                const int change = warp::pixel(later, i) - warp::pixel(earlier, i);
                const int agreement = 1024 >> warp::bit_width(uint32_t(std::abs(change) + 8));
                const int weight = agreement * nearness(n / 3, y % 8) * nearness(n % 3, i * 8 / count);
                sums[i] += weight * (4 * warp::pixel(earlier, i) + ((change * later_q6 + 8) >> 4));
                weights[i] += weight;
            }
        }
        return warp::make_row([&](int i) {
            return i < count ? uint32_t(sums[i % count] + 2 * weights[i % count]) / uint32_t(4 * weights[i % count])
                             : 0;
        });
    }

    // In chroma, a lane takes one row of one cell in one plane. Across a cut, the earlier picture stays.
    WARP_FN void operator()(int index) const {
        const int mb_x = index % interval.grid.columns, mb_y = index / interval.grid.columns;
        const bool holds = is_cut();
        const bool is_uniform =
            0 == warp::ballot([&](warp::Lane lane) {
                return path_at(2 * mb_x + lane % 4 - 1, 2 * mb_y + lane / 4 % 4 - 1) != path_at(2 * mb_x, 2 * mb_y);
            });
        warp::each([&](warp::Lane lane) {
            const int x = 16 * mb_x + warp::block_x(lane), y = 16 * mb_y + warp::block_y(lane);
            const auto moved = [&](const Picture& picture, Mv mv) {
                return TemporalFilterKernel::sharply_moved_row(picture.luma[0], x, y, mv);
            };
            if (y >= to.height) return;
            warp::as<warp::Row>(to.row(0, y) + x) =
                holds ? interval.earlier.luma[0].row(x, y) : blend<8>(x, y, is_uniform, moved);
        });
        warp::each([&](warp::Lane lane) {
            const int plane = lane / 4 % 2, x = 8 * mb_x + warp::block_x(lane) / 2,
                      y = 8 * mb_y + lane / 16 * 4 + lane % 4;
            const auto moved = [&](const Picture& picture, Mv mv) {
                return h264::predict_chroma_word(picture.chroma.later(plane), x, y, mv);
            };
            if (2 * y >= to.height) return;
            warp::as<uint32_t>(to.row(1 + plane, y) + x) =
                uint32_t(holds ? moved(interval.earlier, {}) : blend<4>(2 * x, 2 * y, is_uniform, moved));
        });
    }
};

}  // namespace warp264::picture
