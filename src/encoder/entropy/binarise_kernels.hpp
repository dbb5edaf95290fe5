// Turns coded frames into bins: count each macroblock's, add up the counts, then write.
#pragma once
#include "h264/binarise.hpp"
#include "h264/bins.hpp"
#include "h264/cavlc.hpp"

namespace warp264::encoder {

struct BinariseJob {
    h264::SliceSyntax slice;
    int slice_qp;
    const h264::Macroblock* macroblocks;
    const h264::Levels* levels;
    int* offsets;  // Where each macroblock's bins start; before that, how many it has.
    h264::Bin* bins;
};

// A lane for each macroblock.
template <bool writes>
struct BinariseKernel {
    const BinariseJob* jobs;
    h264::Grid grid;
    int warps_per_frame;
    bool cabac;

    // The QP that the macroblock at `index` would inherit.
    [[nodiscard]] WARP_FN int qp_before(const BinariseJob& job, int first, int index) const {
        for (int earlier = index - 1; earlier >= first; earlier -= earlier % grid.columns + 1)
            if (job.macroblocks[earlier].row_has_set_qp) return job.macroblocks[earlier].qp;
        return job.slice_qp;
    }

    [[nodiscard]] WARP_FN int qp_delta(const BinariseJob& job, int first, int index) const {
        return index >= first && job.macroblocks[index].sends_qp()
                   ? job.macroblocks[index].qp - qp_before(job, first, index)
                   : 0;
    }

    template <class Sink>
    WARP_FN void write(const BinariseJob& job, int index, Sink& sink) const {
        const auto at = [&](int place, bool inside) {
            return inside ? h264::CodedMacroblock{job.macroblocks[place], &job.levels[place]}
                          : h264::CodedMacroblock{h264::outside_macroblock, nullptr};
        };
        const int slice_size = job.slice.rows * grid.columns;
        const int first = index - index % slice_size;
        const h264::CodedMacroblock own = at(index, true);
        const h264::CodedMacroblock left = at(index - 1, index % grid.columns > 0);
        const h264::CodedMacroblock top = at(index - grid.columns, index >= first + grid.columns);
        if (!cabac) return h264::CavlcWriter(sink, job.slice, own, left, top).write(qp_delta(job, first, index));
        h264::MacroblockWriter writer(sink, job.slice, own.mb, left.mb, top.mb);
        writer.write_header(qp_delta(job, first, index), own.mb.sends_qp() && qp_delta(job, first, index - 1) != 0);
        if (own.mb.sends_qp()) writer.write_residual(*own.levels);
        sink.terminate(index + 1 == std::min(first + slice_size, grid.count()));
    }

    WARP_FN void operator()(int warp_index) const {
        const BinariseJob job = jobs[warp_index / warps_per_frame];
        warp::each([&](warp::Lane lane) {
            const int index = warp_index % warps_per_frame * warp::width + lane;
            if (index >= grid.count()) return;
            int place = writes ? job.offsets[index] : 0;
            const auto put = [&](h264::Bin bin) {
                if (writes) job.bins[place] = bin;
                ++place;
            };
            h264::BinPacker<decltype(put)> sink{put};
            write(job, index, sink);
            if (!writes) job.offsets[index] = place;
        });
    }
};

using CountBinsKernel = BinariseKernel<false>;
using WriteBinsKernel = BinariseKernel<true>;

// A warp for each frame.
struct PlaceBinsKernel {
    const BinariseJob* jobs;
    h264::Grid grid;
    int slices;
    int* slice_ends;  // by frame and slice

    WARP_FN void operator()(int frame) const {
        int* offsets = jobs[frame].offsets;
        const int macroblocks = grid.count();
        constexpr int run = 8;  // for each lane, so that several loads are under way at once
        int total = 0;
        for (int first = 0; first < macroblocks; first += run * warp::width) {
            struct Counts {
                int at[run];
                int sum;
            };
            const auto counts = warp::map([&](warp::Lane lane) {
                Counts own{};
                WARP_UNROLLED
                for (int i = 0; i < run; ++i) {
                    own.at[i] = own.sum;
                    own.sum += first + run * lane + i < macroblocks ? offsets[first + run * lane + i] : 0;
                }
                return own;
            });
            const auto ends = warp::running_sums(warp::map([&](warp::Lane lane) { return counts[lane].sum; }));
            warp::each([&](warp::Lane lane) {
                WARP_UNROLLED
                for (int i = 0; i < run; ++i)
                    if (first + run * lane + i < macroblocks)
                        offsets[first + run * lane + i] = total + ends[lane] - counts[lane].sum + counts[lane].at[i];
            });
            total += warp::broadcast(ends, warp::width - 1);
        }
        const int slice_size = jobs[frame].slice.rows * grid.columns;
        warp::for_each(slices, [&](int slice) {
            slice_ends[frame * slices + slice] = slice + 1 < slices ? offsets[(slice + 1) * slice_size] : total;
        });
    }
};

}  // namespace warp264::encoder
