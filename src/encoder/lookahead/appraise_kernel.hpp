#pragma once
#include "compute/fixed_point.hpp"
#include "encoder/lookahead/block_analysis.hpp"
#include "h264/intra_prediction.hpp"
#include "picture/motion_kernels.hpp"

namespace warp264::encoder {

// What each macroblock would cost, judged from source pictures. A warp for each macroblock.
struct AppraiseKernel {
    struct Job {
        h264::Plane luma;
        h264::Plane chroma;
        h264::Plane references[2];
        const picture::Match* matches[2];  // null for a list that the frame lacks
        int weight;                        // of the second list
        BlockAnalysis* blocks;
    };

    const Job* jobs;
    picture::BlockNumbering numbering;
    int adaptive_qp_q8;

    // Each quadrant from its neighbours in the source: flat, downwards or across.
    WARP_FN static int intra_cost(const h264::Plane& luma, int mb_x, int mb_y, const warp::Block& source) {
        const warp::Block down = warp::map([&](warp::Lane lane) {
            return warp::as<warp::Row>(
                luma.at(16 * mb_x + warp::block_x(lane), std::max(16 * mb_y + lane / 16 * 8 - 1, 0)));
        });
        const auto left = warp::map([&](warp::Lane lane) -> int {
            return *luma.at(std::max(16 * mb_x + warp::block_x(lane) - 1, 0), 16 * mb_y + warp::block_y(lane));
        });
        const auto left_sums = warp::group_sum<8>(left);
        const warp::Block across = warp::map([&](warp::Lane lane) { return warp::repeat(left[lane]); });
        const warp::Block flat = warp::map(
            [&](warp::Lane lane) { return warp::repeat((left_sums[lane] + h264::sum_of(down[lane]) + 8) >> 4); });
        const warp::SatdTarget target(source);
        const auto a = warp::quadrant_satd(target, down);
        const auto b = warp::quadrant_satd(target, across);
        const auto c = warp::quadrant_satd(target, flat);
        return warp::sum(warp::map([&](warp::Lane lane) { return std::min(a[lane], std::min(b[lane], c[lane])); })) / 8;
    }

    WARP_FN static void choose_lists(const Job& job, int index, int mb_x, int mb_y, const warp::Block& source,
                                     BlockAnalysis& block) {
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
        const warp::Block before = picture::moved_block(job.references[0], mb_x, mb_y, block.mv[0]);
        const warp::Block after = picture::moved_block(job.references[1], mb_x, mb_y, block.mv[1]);
        const warp::Block both =
            warp::map([&](warp::Lane lane) { return warp::blend(before[lane], after[lane], job.weight); });
        offer(warp::satd(source, both) - 1, 3);
        block.inter_cost = std::max(block.inter_cost, 0);
    }

    WARP_FN void operator()(int warp_index) const {
        const picture::BlockNumbering::Place place = numbering.place_of(warp_index);
        const Job& job = jobs[place.job];
        const int index = place.block;
        const int mb_x = place.x;
        const int mb_y = place.y;
        const warp::Block luma = picture::load_luma(job.luma, mb_x, mb_y);
        const warp::Block chroma = picture::load_chroma(job.chroma, mb_x, mb_y);
        const warp::Block chroma_means = warp::means<8>(chroma);
        BlockAnalysis block{};
        constexpr int mode_cost = 48;
        block.intra_cost = intra_cost(job.luma, mb_x, mb_y, luma) + mode_cost;
        block.inter_cost = block.intra_cost;
        choose_lists(job, index, mb_x, mb_y, luma, block);

        const int energy =
            warp::sum(warp::row_ssd(luma, warp::means<32>(luma))) + warp::sum(warp::row_ssd(chroma, chroma_means));
        constexpr int usual_log_energy_q8 = 3693;
        block.adaptive_offset_q8 = int16_t(adaptive_qp_q8 * (warp::log2_q8(energy + 1) - usual_log_energy_q8) / 256);

        // Levels of 12 on average take seven bits each. The step at QP 4 is one, and SATD is four times the levels'
        // sum.
        constexpr int satd_at_qp_4 = 4 * 384 * 12;
        const int all_satd = block.intra_cost + warp::satd(chroma, chroma_means);
        block.least_qp = uint8_t(std::max(0, 5 + 6 * (warp::log2_q8(all_satd) - warp::log2_q8(satd_at_qp_4)) / 256));
        warp::once([&] { job.blocks[index] = block; });
    }
};

}  // namespace warp264::encoder
