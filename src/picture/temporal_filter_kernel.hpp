#pragma once
#include "h264/inter_prediction.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::picture {

// Blends a picture with its neighbours in time, moved to fit it, as far as they agree with it. What is left is what
// the neighbours share. A warp for each macroblock.
struct TemporalFilterKernel {
    static constexpr int most_neighbours = 6;

    struct Neighbour {
        h264::Plane luma;
        h264::Plane chroma;
        const Match* matches;
        int weight_q8;  // where it agrees fully, against the picture's own 256
    };
    struct Job {
        Picture from;
        Picture to;
        int neighbour_count;
        Neighbour neighbours[most_neighbours];
    };

    const Job* jobs;
    BlockNumbering<1> numbering;
    int tolerance_q4;  // the mean squared difference at which a neighbour counts a quarter
    bool keeps_grain;  // in smooth areas, where it shows, and hides banding

    struct Sums {
        int weights[8];
        int differences[8];
    };

    // Linear interpolation would blur, and the blend would lose detail.
    WARP_FN static warp::Row sharply_moved_row(const h264::Plane& plane, int x, int y, Mv mv) {
        const auto taps = [](int quarters) -> uint32_t {
            return quarters == 0 ? 0x00004000 : quarters == 1 ? 0xfd1238f9 : quarters == 2 ? 0xf92727f9 : 0xf93812fd;
        };
        const auto tap = [](uint32_t packed, int i) { return int(int8_t(packed >> 8 * i)); };
        const uint32_t across = taps(mv.x & 3);
        const uint32_t down = taps(mv.y & 3);
        const int first = x + (mv.x >> 2) - 1;
        const int top = y + (mv.y >> 2) - 1;
        const auto rows = plane.with_rows(first, top, 11, 4, [&](auto row_at) {
            std::array<warp::RowPair, 4> loaded;
            WARP_UNROLLED
            for (int line = 0; line < 4; ++line)
                loaded[line] = {row_at(first, top + line), row_at(first + 3, top + line)};
            return loaded;
        });
        int columns[11] = {};
        WARP_UNROLLED
        for (int line = 0; line < 4; ++line) {
            const auto [left, right] = rows[line];
            WARP_UNROLLED
            for (int i = 0; i < 11; ++i)
                columns[i] += tap(down, line) * (i < 8 ? warp::pixel(left, i) : warp::pixel(right, i - 3));
        }
        return warp::make_row([&](int i) {
            int total = 2048;
            WARP_UNROLLED
            for (int j = 0; j < 4; ++j) total += tap(across, j) * columns[i + j];
            return warp::clip_pixel(total >> 12);
        });
    }

    WARP_FN void add(const warp::Block& own, const warp::Lanes<int>& energies, const warp::Block& moved, int weight_q8,
                     warp::Lanes<Sums>& sums) const {
        const auto errors = warp::group_sum<8>(warp::row_ssd(own, moved));
        // A single sample may differ more than its block, up to a limit that keeps small things from leaving ghosts.
        const int limit = tolerance_q4;
        const int reciprocal_q16 = 65536 / limit;
        sums = warp::map([&](warp::Lane lane) {
            const int agreement_q8 = 256 * tolerance_q4 / (tolerance_q4 + errors[lane] / 4);
            const int shared_q8 = keeps_grain ? std::max(256 - 256 * errors[lane] / (energies[lane] + 1), 0) : 256;
            const int block_weight = (weight_q8 * agreement_q8 * agreement_q8 >> 16) * shared_q8 >> 8;
            Sums next = sums[lane];
            WARP_UNROLLED
            for (int x = 0; x < 8; ++x) {
                const int difference = warp::pixel(moved[lane], x) - warp::pixel(own[lane], x);
                const int weight = block_weight * std::max(limit - difference * difference, 0) * reciprocal_q16 >> 16;
                next.weights[x] += weight;
                next.differences[x] += weight * difference;
            }
            return next;
        });
    }

    // moved_row(neighbour, mv, lane) gives a lane's row of a neighbour.
    template <class MovedRow>
    [[nodiscard]] WARP_FN warp::Block blend(const Job& job, int block, const warp::Block& own,
                                            MovedRow moved_row) const {
        const auto energies = warp::group_sum<8>(warp::row_ssd(own, warp::means<8>(own)));
        auto sums = warp::map([](warp::Lane) { return Sums{}; });
        WARP_ROLLED
        for (int n = 0; n < job.neighbour_count; ++n) {
            const Neighbour& neighbour = job.neighbours[n];
            const Mv mv = neighbour.matches[block].mv;
            add(own, energies, warp::map([&](warp::Lane lane) { return moved_row(neighbour, mv, lane); }),
                neighbour.weight_q8, sums);
        }
        return warp::map([&](warp::Lane lane) {
            return warp::make_row([&](int x) {
                const int total = 256 + sums[lane].weights[x];
                return int(uint32_t(warp::pixel(own[lane], x) * total + sums[lane].differences[x] + total / 2) /
                           uint32_t(total));
            });
        });
    }

    WARP_FN void operator()(int index) const {
        const auto place = numbering.place_of(index);
        const Job& job = jobs[numbering.job_of(index)];
        const int block = place.block;
        const int x = place.x;
        const int y = place.y;
        const warp::Block luma =
            blend(job, block, load_luma(job.from.luma[0], x, y), [&](const Neighbour& from, Mv mv, int lane) {
                return sharply_moved_row(from.luma, 16 * x + warp::block_x(lane), 16 * y + warp::block_y(lane), mv);
            });
        const warp::Block chroma =
            blend(job, block, load_chroma(job.from.chroma, x, y), [&](const Neighbour& from, Mv mv, int lane) {
                const auto word = [&](int left) {
                    return h264::predict_chroma_word(from.chroma.later(lane / 8), 8 * x + left, 8 * y + lane % 8, mv);
                };
                return lane < 16 ? warp::join(word(0), word(4)) : 0;
            });
        store_macroblock(job.to.luma[0], job.to.chroma, x, y, luma, chroma);
    }
};

}  // namespace warp264::picture
