#pragma once
#include "compute/fixed_point.hpp"
#include "h264/plane.hpp"

namespace warp264::picture {

inline constexpr int pyramid_levels = 4;

// An 8-bit 4:2:0 picture on a device, extended to whole macroblocks.
struct Picture {
    h264::Plane luma[pyramid_levels];  // at full, half, quarter and eighth size
    h264::Plane chroma;                // Cb, then Cr

    [[nodiscard]] static constexpr int bytes(h264::Grid grid) { return (128 + 340) * grid.count() + warp::load_slack; }

    [[nodiscard]] static constexpr Picture in(uint8_t* memory, h264::Grid grid) {
        Picture picture{{}, {memory, 8 * grid.columns, 8 * grid.rows}};
        memory = picture.chroma.later(2).samples;
        for (int level = 0; level < pyramid_levels; ++level) {
            picture.luma[level] = {memory, 16 * grid.columns >> level, 16 * grid.rows >> level};
            memory = picture.luma[level].later(1).samples;
        }
        return picture;
    }
};

// For kernels that give a warp to so many blocks in a row, of one of several jobs.
template <int blocks_a_warp>
class BlockNumbering {
public:
    struct Place {
        int block, x, y;
        bool is_spare;  // Then it repeats the job's last block.
    };

    constexpr BlockNumbering(h264::Grid grid)  // NOLINT(google-explicit-constructor)
        : grid_(grid), warps_(warps_for(grid)), columns_(grid.columns) {}

    // For each job.
    [[nodiscard]] static constexpr int warps_for(h264::Grid grid) {
        return (grid.count() + blocks_a_warp - 1) / blocks_a_warp;
    }

    [[nodiscard]] constexpr h264::Grid grid() const { return grid_; }
    [[nodiscard]] constexpr int job_of(int index) const { return index / warps_; }
    [[nodiscard]] constexpr Place place_of(int index, int within_warp = 0) const {
        const int wanted = (index - job_of(index) * warps_for(grid_)) * blocks_a_warp + within_warp;
        const int block = blocks_a_warp == 1 ? wanted : std::min(wanted, grid_.count() - 1);
        const int y = block / columns_;
        return {block, block - y * grid_.columns, y, block != wanted};
    }

private:
    h264::Grid grid_;
    warp::Divisor warps_;
    warp::Divisor columns_;
};

// The luma of a macroblock.
WARP_FN warp::Block load_luma(const h264::Plane& luma, int mb_x, int mb_y) {
    return warp::map([&](warp::Lane lane) {
        return warp::as<warp::Row>(luma.at(16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane)));
    });
}

// Its chroma, as h264::chroma_of arranges it.
WARP_FN warp::Block load_chroma(const h264::Plane& chroma, int mb_x, int mb_y) {
    return warp::map([&](warp::Lane lane) {
        return lane < 16 ? warp::as<warp::Row>(chroma.later(lane / 8).at(8 * mb_x, 8 * mb_y + lane % 8)) : 0;
    });
}

WARP_FN void store_macroblock(const h264::Plane& luma, const h264::Plane& chroma, int mb_x, int mb_y,
                              const warp::Block& luma_rows, const warp::Block& chroma_rows) {
    warp::each([&](warp::Lane lane) {
        warp::as<warp::Row>(luma.at(16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane))) =
            luma_rows[lane];
        if (lane < 16)
            warp::as<warp::Row>(chroma.later(lane / 8).at(8 * mb_x, 8 * mb_y + lane % 8)) = chroma_rows[lane];
    });
}

}  // namespace warp264::picture
