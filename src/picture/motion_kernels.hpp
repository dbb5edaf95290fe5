// Motion between two source pictures, in the smaller levels of their pyramids.
#pragma once
#include <array>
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
    warp::DevicePointer<Match> matches[pyramid_levels];
};

WARP_FN int length_of(Mv mv) { return std::abs(mv.x) + std::abs(mv.y); }

WARP_FN Mv nearest_vector(const Match* matches, h264::Grid blocks, int x, int y) {
    return matches[std::min(std::max(y, 0), blocks.rows - 1) * blocks.columns +
                   std::min(std::max(x, 0), blocks.columns - 1)]
        .mv;
}

// An 8x8 block of one of the smaller levels, in the hands of one lane. Vectors here are in samples of that level.
class CoarseBlock {
public:
    static constexpr int column_height = 5;

    WARP_FN CoarseBlock(const MotionJob& job, int level, int x, int y)
        : reference_(job.reference.luma[level]), x_(8 * x), y_(8 * y) {
        const h264::Strip strip = job.current.luma[level].strip(x_);
        WARP_UNROLLED
        for (int i = 0; i < 8; ++i) rows_[i] = strip.row(y_ + i);
    }

    // Of `count` vectors, from this one downwards. Each row of the reference is read once for all of them.
    template <int count>
    [[nodiscard]] WARP_FN std::array<int, count> sads(int dx, int dy) const {
        const h264::Strip strip = reference_.strip(x_ + dx);
        std::array<int, count> totals{};
        WARP_UNROLLED
        for (int line = 0; line < 7 + count; ++line) {
            const warp::Row row = strip.row(y_ + dy + line);
            WARP_UNROLLED
            for (int n = 0; n < count; ++n)
                if (line >= n && line < n + 8) totals[n] += warp::sad(rows_[line - n], row);
        }
        return totals;
    }

    // Straying from the expected vector costs a little.
    WARP_FN static int penalty(int dx, int dy) { return 6 * warp::bit_width(uint32_t(std::abs(dx) + std::abs(dy))); }

    // Improves on `best` by the column of vectors from (dx, dy) downwards.
    [[nodiscard]] WARP_FN Match try_column(int dx, int dy, Mv expected, Match best) const {
        const auto totals = sads<column_height>(dx, dy);
        int least = INT32_MAX;
        WARP_UNROLLED
        for (int n = 0; n < column_height; ++n)
            least = std::min(least, 8 * (totals[n] + penalty(dx - expected.x, dy + n - expected.y)) + n);
        return least >> 3 < best.cost ? Match{make_mv(dx, dy + (least & 7)), least >> 3} : best;
    }

private:
    h264::Plane reference_;
    int x_;
    int y_;
    warp::Row rows_[8];
};

inline constexpr Match no_match{Mv{}, 1 << 20};

// The smallest level, at every position in strips that are 16 wide. A warp for each block.
struct ScanMotionKernel {
    static constexpr int level = pyramid_levels - 1;

    const MotionJob* jobs;
    BlockNumbering<1> numbering;

    WARP_FN void operator()(int index) const {
        const auto place = numbering.place_of(index);
        const MotionJob& job = jobs[numbering.job_of(index)];
        const int strips = job.distance < 2 ? 1 : job.distance < 4 ? 2 : job.distance < 8 ? 3 : 4;
        const int half_height = CoarseBlock::column_height * (1 + strips / 2);
        const auto best = warp::map([&](warp::Lane lane) {
            const CoarseBlock own(job, level, place.x, place.y);
            Match match = no_match;
            WARP_ROLLED
            for (int dy = lane / 16 * CoarseBlock::column_height - half_height; dy < half_height;
                 dy += 2 * CoarseBlock::column_height) {
                WARP_ROLLED
                for (int dx = lane % 16 - 8 * strips; dx < 8 * strips; dx += 16)
                    match = own.try_column(dx, dy, Mv{}, match);
            }
            return match;
        });
        const int winner = warp::lane_of_min(warp::map([&](warp::Lane lane) { return best[lane].cost; }));
        warp::each([&](warp::Lane lane) {
            if (lane == winner) job.matches[level][place.block] = best[lane];
        });
    }
};

// Settles the vectors of one of the smaller levels, with their fractions. A lane for each block.
struct CoarseMotionKernel {
    using Numbering = BlockNumbering<warp::width>;
    static constexpr int registers = 64;

    const MotionJob* jobs;
    h264::Grid grid;
    int level;
    Numbering numbering = blocks_at(grid, level);

    // The best of the nine nearest vectors of the smaller level, and zero.
    [[nodiscard]] WARP_FN Mv inherit(const CoarseBlock& block, const Match* parents, int x, int y, Mv& expected) const {
        const h264::Grid blocks = blocks_at(grid, level + 1);
        const auto parent = [&](int across, int down) {
            const Mv mv = nearest_vector(parents, blocks, x / 2 + across, y / 2 + down);
            return make_mv((mv.x + (2 << level)) >> (level + 2), (mv.y + (2 << level)) >> (level + 2));
        };
        expected = parent(0, 0);
        Match best = no_match;
        WARP_ROLLED
        for (int n = 0; n < 10; ++n) {
            const Mv mv = n < 9 ? parent(n % 3 - 1, n / 3 - 1) : Mv{};
            if (n > 0 && mv == best.mv) continue;
            const int cost = block.sads<1>(mv.x, mv.y)[0] + CoarseBlock::penalty(mv.x - expected.x, mv.y - expected.y);
            if (cost < best.cost) best = {mv, cost};
        }
        return best.mv;
    }

    // Where between three costs the least lies, taking them for a V, in steps of 1 / `steps`.
    WARP_FN static int fit(int before, int middle, int after, int steps) {
        const int slope = std::max(before, after) - middle + 8;
        if (slope <= 8) return 0;
        const int offset = std::min((std::abs(before - after) * steps + slope) / (2 * slope), steps / 2);
        return before > after ? offset : -offset;
    }

    [[nodiscard]] WARP_FN Match settle(const CoarseBlock& block, Mv centre, Mv expected) const {
        constexpr int radius = CoarseBlock::column_height / 2;
        Match best = no_match;
        WARP_ROLLED
        for (int dx = -radius; dx <= radius; ++dx)
            best = block.try_column(centre.x + dx, centre.y - radius, expected, best);
        const auto [x, y] = best.mv;
        const auto column = block.sads<3>(x, y - 1);
        const int steps = 4 << level;
        const int across = fit(block.sads<1>(x - 1, y)[0], column[1], block.sads<1>(x + 1, y)[0], steps);
        return {make_mv(x * steps + across, y * steps + fit(column[0], column[1], column[2], steps)), column[1]};
    }

    WARP_FN void operator()(int index) const {
        const MotionJob& job = jobs[numbering.job_of(index)];
        warp::each([&](warp::Lane lane) {
            const auto [place, x, y, is_spare] = numbering.place_of(index, lane);
            if (is_spare) return;
            const CoarseBlock block(job, level, x, y);
            Match& match = job.matches[level][place];
            Mv expected{};
            const Mv centre =
                level == ScanMotionKernel::level ? match.mv : inherit(block, job.matches[level + 1], x, y, expected);
            match = settle(block, centre, expected);
        });
    }
};

}  // namespace warp264::picture
