#pragma once
#include "compute/fixed_point.hpp"
#include "encoder/lookahead/block_analysis.hpp"
#include "h264/intra_prediction.hpp"
#include "picture/gang.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::encoder {

// What each macroblock would cost, judged from source pictures. A gang for each macroblock.
struct AppraiseKernel {
    using Places = warp::Lanes<picture::GangNumbering::Place>;
    using Ints = warp::Lanes<int>;

    struct Job {
        h264::Plane luma;
        h264::Plane chroma;
        h264::Plane references[2];
        const picture::Match* matches[2];  // null for a list that the frame lacks
        int weight;                        // of the second list
        BlockAnalysis* blocks;
    };

    const Job* jobs;
    picture::GangNumbering numbering;
    int adaptive_qp_q8;

    // An 8x8 block in the hands of a gang.
    struct Square {
        warp::Block halves[2];  // the upper and the lower

        WARP_FN Square(const h264::Plane& plane, const Ints& x, const Ints& y) {
            WARP_UNROLLED
            for (int half = 0; half < 2; ++half)
                halves[half] = warp::map([&](warp::Lane lane) {
                    return warp::as<warp::Row>(plane.at(x[lane], y[lane] + 4 * half + lane % picture::gang_lanes));
                });
        }

        // A lane's share of the sum of measure(row).
        template <class Measure>
        [[nodiscard]] WARP_FN Ints shares(Measure measure) const {
            return warp::map([&](warp::Lane lane) { return measure(halves[0][lane]) + measure(halves[1][lane]); });
        }
        [[nodiscard]] WARP_FN Ints sums() const {
            return shares([](warp::Row row) { return h264::sum_of(row); });
        }
        [[nodiscard]] WARP_FN Ints squares() const {
            return shares([](warp::Row row) { return warp::ssd(row, 0); });
        }
    };

    // The squared differences of so many samples from their rounded mean.
    WARP_FN static int energy_of(int count, int sum, int squares) {
        const int mean = int(uint32_t(sum + count / 2) / count);
        return squares - mean * (2 * sum - count * mean);
    }

    // From its neighbours in the source: flat, downwards or across.
    WARP_FN static Ints intra_cost(const h264::Plane& luma, const Square& square, const Ints& x, const Ints& y) {
        const warp::Block down =
            warp::map([&](warp::Lane lane) { return warp::as<warp::Row>(luma.at(x[lane], std::max(y[lane] - 1, 0))); });
        Ints left[2];
        WARP_UNROLLED
        for (int half = 0; half < 2; ++half)
            left[half] = warp::map([&](warp::Lane lane) -> int {
                return *luma.at(std::max(x[lane] - 1, 0), y[lane] + 4 * half + lane % picture::gang_lanes);
            });
        const Ints left_sums =
            picture::gang_sums(warp::map([&](warp::Lane lane) { return left[0][lane] + left[1][lane]; }));
        const warp::Block flat = warp::map(
            [&](warp::Lane lane) { return warp::repeat((left_sums[lane] + h264::sum_of(down[lane]) + 8) >> 4); });
        Ints shares[3]{};
        WARP_UNROLLED
        for (int half = 0; half < 2; ++half) {
            const warp::SatdTarget target(square.halves[half]);
            picture::add_to(shares[0], target.shares(down));
            picture::add_to(shares[1],
                            target.shares(warp::map([&](warp::Lane lane) { return warp::repeat(left[half][lane]); })));
            picture::add_to(shares[2], target.shares(flat));
        }
        for (Ints& each : shares) each = picture::gang_sums(each);
        return warp::map(
            [&](warp::Lane lane) { return std::min(shares[0][lane], std::min(shares[1][lane], shares[2][lane])); });
    }

    struct Detail {
        Ints intra_cost;
        Ints chroma_satd;
        Ints energy;
    };

    WARP_FN static Detail measure_detail(const Job& job, const Places& places) {
        Detail detail{};
        Ints sums{};
        Ints squares{};
        WARP_ROLLED
        for (int quadrant = 0; quadrant < 4; ++quadrant) {
            const Ints x = warp::map([&](warp::Lane lane) { return 16 * places[lane].x + quadrant % 2 * 8; });
            const Ints y = warp::map([&](warp::Lane lane) { return 16 * places[lane].y + quadrant / 2 * 8; });
            const Square square(job.luma, x, y);
            picture::add_to(detail.intra_cost, intra_cost(job.luma, square, x, y));
            picture::add_to(sums, square.sums());
            picture::add_to(squares, square.squares());
        }
        const auto add_energy = [&](int count) {
            sums = picture::gang_sums(sums);
            squares = picture::gang_sums(squares);
            picture::add_to(detail.energy,
                            warp::map([&](warp::Lane lane) { return energy_of(count, sums[lane], squares[lane]); }));
        };
        add_energy(256);
        WARP_ROLLED
        for (int plane = 0; plane < 2; ++plane) {
            const Square square(job.chroma.later(plane), warp::map([&](warp::Lane lane) { return 8 * places[lane].x; }),
                                warp::map([&](warp::Lane lane) { return 8 * places[lane].y; }));
            sums = square.sums();
            squares = square.squares();
            add_energy(64);
            const warp::SatdTarget means(
                warp::map([&](warp::Lane lane) { return warp::repeat((sums[lane] + 32) >> 6); }));
            for (const warp::Block& half : square.halves) picture::add_to(detail.chroma_satd, means.shares(half));
        }
        detail.chroma_satd = picture::gang_sums(detail.chroma_satd);
        return detail;
    }

    WARP_FN static Ints cost_of_both_lists(const Job& job, const Places& places) {
        const auto vectors = warp::map([&](warp::Lane lane) {
            return std::array{job.matches[0][places[lane].block].mv, job.matches[1][places[lane].block].mv};
        });
        Ints shares{};
        WARP_ROLLED
        for (int first = 0; first < 16; first += picture::gang_lanes) {
            const auto y = [&](warp::Lane lane) { return 16 * places[lane].y + first + places[lane].member; };
            const auto moved = [&](int list) {
                const h264::Plane plane{job.references[list].samples, job.luma.width, job.luma.height};
                return warp::map([&](warp::Lane lane) {
                    return picture::moved_line(plane, 16 * places[lane].x, y(lane), vectors[lane][list]);
                });
            };
            const auto own =
                warp::map([&](warp::Lane lane) { return picture::line_of(job.luma, places[lane].x, y(lane)); });
            const auto before = moved(0);
            const auto after = moved(1);
            WARP_UNROLLED
            for (int half = 0; half < 2; ++half) {
                const warp::Block both = warp::map([&](warp::Lane lane) {
                    return warp::blend(before[lane].halves[half], after[lane].halves[half], job.weight);
                });
                picture::add_to(shares, warp::satd_shares(picture::half_of(own, half), both));
            }
        }
        return picture::gang_sums(shares);
    }

    WARP_FN static void choose_lists(const Job& job, int index, int cost_of_both, BlockAnalysis& block) {
        const auto offer = [&](int cost, int lists) {
            if (cost >= block.inter_cost) return;
            block.inter_cost = cost;
            block.lists = uint8_t(lists);
        };
        WARP_UNROLLED
        for (int list = 0; list < 2; ++list) {
            if (job.matches[list] == nullptr) return;
            const picture::Match match = job.matches[list][index];
            block.mv[list] = match.mv;
            offer(match.cost, 1 << list);
        }
        offer(cost_of_both - 1, 3);
        block.inter_cost = std::max(block.inter_cost, 0);
    }

    WARP_FN void operator()(int warp_index) const {
        const Job& job = jobs[numbering.job_of(warp_index)];
        const Places places = numbering.places_of(warp_index);
        const Ints both = job.matches[1] != nullptr ? cost_of_both_lists(job, places) : Ints{};
        const Detail detail = measure_detail(job, places);
        warp::each([&](warp::Lane lane) {
            if (!places[lane].writes) return;
            BlockAnalysis block{};
            constexpr int mode_cost = 48;
            block.intra_cost = detail.intra_cost[lane] + mode_cost;
            block.inter_cost = block.intra_cost;
            choose_lists(job, places[lane].block, both[lane], block);

            constexpr int usual_log_energy_q8 = 3693;
            block.adaptive_offset_q8 =
                int16_t(adaptive_qp_q8 * (warp::log2_q8(detail.energy[lane] + 1) - usual_log_energy_q8) / 256);

            // Levels of 12 on average take seven bits each. The step at QP 4 is one, and SATD is four times the
            // levels' sum.
            constexpr int satd_at_qp_4 = 4 * 384 * 12;
            const int all_satd = block.intra_cost + detail.chroma_satd[lane];
            block.least_qp =
                uint8_t(std::max(0, 5 + 6 * (warp::log2_q8(all_satd) - warp::log2_q8(satd_at_qp_4)) / 256));
            job.blocks[places[lane].block] = block;
        });
    }
};

}  // namespace warp264::encoder
