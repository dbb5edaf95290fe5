// A block whose distortion later frames inherit is worth more bits. Importance flows from each frame to its
// references, against the coding order, and sets each block's QP. Both kernels give a lane to each macroblock.
#pragma once
#include "compute/atomics.hpp"
#include "compute/fixed_point.hpp"
#include "encoder/lookahead/block_analysis.hpp"
#include "encoder/tuning.hpp"
#include "h264/plane.hpp"

namespace warp264::encoder {

struct ImportanceJob {
    BlockAnalysis* blocks;
    const int* inherited_q8;  // how much each block's distortion counts in later frames
    int* bequests_q8[2];      // the same for the first picture of each list; null if there is none, or it is coded
    int weight;               // of the second list
    int frame_offset_q8;
};

// How much a block's distortion counts in its own frame.
WARP_FN int own_importance_q8(const BlockAnalysis& block) {
    return warp::exp2(8 * 256 - block.adaptive_offset_q8 / 3) + 1;
}

struct PropagateKernel {
    const ImportanceJob* jobs;
    h264::Grid grid;
    int warps_per_frame;
    int base_qp_q8;

    // The share of its reference's distortion that a block takes over.
    [[nodiscard]] WARP_FN int inheritance_q8(const BlockAnalysis& block) const {
        const int predicted_q8 = 256 - 256 * block.inter_cost / block.intra_cost;
        const int qp_q8 = std::max(base_qp_q8 + block.adaptive_offset_q8, 0);
        const int step_q4 = warp::exp2(4 * 256 + (qp_q8 - 4 * 256) / 6);
        const int half_cost = tuning::half_inheritance_steps * step_q4 / 16;
        const int uncoded_q8 = int(int64_t{256} * half_cost / (half_cost + block.inter_cost));
        return (predicted_q8 * 2 - predicted_q8 * predicted_q8 / 256) * uncoded_q8 / 256;
    }

    WARP_FN void bequeath(int* blocks, int index, h264::Mv mv, int amount) const {
        const int x = 64 * (index % grid.columns) + mv.x;
        const int y = 64 * (index / grid.columns) + mv.y;
        for (int corner = 0; corner < 4; ++corner) {
            const int column = (x >> 6) + corner % 2;
            const int row = (y >> 6) + corner / 2;
            const int overlap = (corner % 2 != 0 ? x & 63 : 64 - (x & 63)) * (corner / 2 != 0 ? y & 63 : 64 - (y & 63));
            if (overlap == 0 || column < 0 || column >= grid.columns || row < 0 || row >= grid.rows) continue;
            warp::fetch_add(blocks[row * grid.columns + column], int((int64_t{amount} * overlap + 2048) >> 12));
        }
    }

    WARP_FN void operator()(int warp_index) const {
        const ImportanceJob& job = jobs[warp_index / warps_per_frame];
        warp::each([&](warp::Lane lane) {
            const int index = warp_index % warps_per_frame * warp::width + lane;
            if (index >= grid.count()) return;
            const BlockAnalysis block = job.blocks[index];
            constexpr int most_q8 = 1 << 19;  // keeps the sums in range where many blocks point at one
            const int importance = std::min(own_importance_q8(block) + job.inherited_q8[index], most_q8);
            const int amount = importance * inheritance_q8(block) / 256;
            WARP_UNROLLED
            for (int list = 0; list < 2; ++list) {
                if ((block.lists >> list & 1) == 0 || job.bequests_q8[list] == nullptr) continue;
                const int share = block.lists != 3 ? 64 : list == 0 ? 64 - job.weight : job.weight;
                bequeath(job.bequests_q8[list], index, block.mv[list], amount * share / 64);
            }
        });
    }
};

struct SummariseKernel {
    const ImportanceJob* jobs;
    FrameSummary* summaries;  // cleared
    h264::Grid grid;
    int warps_per_frame;

    WARP_FN static void count_reach(const BlockAnalysis& block, FrameSummary& summary) {
        int farthest[2] = {0, 0};
        WARP_UNROLLED
        for (int list = 0; list < 2; ++list) {
            if ((block.lists >> list & 1) == 0) continue;
            farthest[0] = std::max<int>(farthest[0], block.mv[list].x);
            farthest[1] = std::max<int>(farthest[1], block.mv[list].y);
        }
        WARP_UNROLLED
        for (int axis = 0; axis < 2; ++axis)
            if (farthest[axis] >= 64)
                warp::fetch_add(summary.by_reach[axis][std::min(farthest[axis] / 64, FrameSummary::reaches - 1)], 1);
    }

    WARP_FN void operator()(int warp_index) const {
        const ImportanceJob& job = jobs[warp_index / warps_per_frame];
        FrameSummary& summary = summaries[warp_index / warps_per_frame];
        warp::Lanes<int> offsets;
        warp::each([&](warp::Lane lane) {
            const int index = warp_index % warps_per_frame * warp::width + lane;
            offsets[lane] = 0;
            if (index >= grid.count()) return;
            BlockAnalysis& block = job.blocks[index];
            const int own = own_importance_q8(block);
            const int doublings_q8 = warp::log2_q8(uint32_t(own) + job.inherited_q8[index]) - warp::log2_q8(own);
            const int offset =
                job.frame_offset_q8 + block.adaptive_offset_q8 - tuning::importance_strength_q8 * doublings_q8 / 256;
            block.qp_offset_q8 = int16_t(offset);
            offsets[lane] = offset;
            const int cost_class =
                (warp::log2_q8(block.inter_cost + 1) - offset / 6) * FrameSummary::classes_per_octave / 256;
            warp::fetch_add(summary.by_cost[std::min(std::max(cost_class, 0), FrameSummary::cost_classes - 1)], 1);
            count_reach(block, summary);
        });
        const int total = warp::sum(offsets);
        warp::once([&] { warp::fetch_add(summary.qp_offset_sum_q8, total); });
    }
};

}  // namespace warp264::encoder
