#pragma once
#include "compute/atomics.hpp"
#include "h264/intra_prediction.hpp"
#include "h264/weights.hpp"
#include "picture/picture.hpp"

namespace warp264::encoder {

struct Moments {
    uint64_t count;
    uint64_t sum;
    uint64_t sum_of_squares;
};

// Of every eighth run of eight samples.
struct MomentsKernel {
    static constexpr int warps_per_plane = 16;

    const h264::Plane* planes;
    Moments* moments;  // cleared

    WARP_FN void operator()(int index) const {
        const h264::Plane plane = planes[index / warps_per_plane];
        Moments& total = moments[index / warps_per_plane];
        warp::each([&](warp::Lane lane) {
            Moments own{};
            for (int run = index % warps_per_plane * warp::width + lane; run < plane.size() / 64;
                 run += warps_per_plane * warp::width) {
                // Varying the place within each 64 keeps the runs from lining up in columns.
                const warp::Row row = warp::as<warp::Row>(plane.samples + 64 * run + 8 * (run / 3 % 8));
                own = {own.count + 8, own.sum + h264::sum_of(row), own.sum_of_squares + warp::ssd(row, 0)};
            }
            if (own.count == 0) return;
            warp::fetch_add(total.count, own.count);
            warp::fetch_add(total.sum, own.sum);
            warp::fetch_add(total.sum_of_squares, own.sum_of_squares);
        });
    }
};

// Weights levels of the luma, which follow each other in memory. A lane for each eight samples.
struct ReweightKernel {
    const uint8_t* from;
    uint8_t* to;
    int rows;
    h264::Weight weight;

    WARP_FN void operator()(int index) const {
        warp::each([&](warp::Lane lane) {
            const int row = index * warp::width + lane;
            if (row < rows) warp::as<warp::Row>(to + 8 * row) = weight.apply(warp::as<warp::Row>(from + 8 * row));
        });
    }
};

}  // namespace warp264::encoder
