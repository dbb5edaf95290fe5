// Clause 8.7: the deblocking filter, in place.
#pragma once
#include <cstdlib>

#include "h264/inter_prediction.hpp"
#include "h264/tables.hpp"

namespace warp264::h264 {

// Each component's samples with four columns to the left and some rows above.
struct DeblockTile {
    static constexpr int pitch = 20;
    static constexpr int luma_top = 4;  // the row where the macroblock starts
    static constexpr int chroma_top = 22;
    static constexpr int chroma_rows = 10;
    static constexpr int rows = 40;
    alignas(4) uint8_t samples[rows][pitch];
    uint8_t strengths[2][4][4];  // by direction, edge and quarter of the edge
};

WARP_FN int chroma_qp(int luma_qp, int offset) {
    return chroma_qp_table[std::min(std::max(luma_qp + offset, 0), +max_qp)];
}

WARP_FN bool motion_differs(const Motion& p, int p_quadrant, const Motion& q, int q_quadrant) {
    bool differs = false;
    for (int list = 0; list < 2; ++list) {
        const Mv a = p.mv[list][p_quadrant];
        const Mv b = q.mv[list][q_quadrant];
        differs |=
            p.ref[list][p_quadrant] != q.ref[list][q_quadrant] || std::abs(a.x - b.x) >= 4 || std::abs(a.y - b.y) >= 4;
    }
    return differs;
}

// Direction 0 has the vertical edges.
WARP_FN int boundary_strength(const Neighbourhood& around, int direction, int edge, int part) {
    const Macroblock& q = around.current();
    const Macroblock& p = edge != 0 ? q : direction == 0 ? around.left() : around.top();
    if (!p.is_available() || (edge % 2 != 0 && q.transform_8x8)) return 0;
    if (p.is_intra() || q.is_intra()) return edge == 0 ? 4 : 3;
    const auto block = [&](int across) { return direction == 0 ? 4 * part + across : 4 * across + part; };
    const int p_block = block((edge + 3) % 4);
    const int q_block = block(edge);
    if (((p.coded >> p_block | q.coded >> q_block) & 1) != 0) return 2;
    return motion_differs(p.motion, raster_of(p_block) / 4, q.motion, raster_of(q_block) / 4) ? 1 : 0;
}

// One side of an edge of strength 4. `at` is the sample at the edge, and `step` leads away from it.
WARP_FN void filter_side_strongly(uint8_t* at, int step, bool wide, int other_0, int other_1) {
    const int s0 = at[0];
    const int s1 = at[step];
    if (!wide) {
        at[0] = uint8_t((2 * s1 + s0 + other_1 + 2) >> 2);
        return;
    }
    const int s2 = at[2 * step];
    const int middle = s1 + s0 + other_0;
    at[0] = uint8_t((s2 + 2 * middle + other_1 + 4) >> 3);
    at[step] = uint8_t((s2 + middle + 2) >> 2);
    at[2 * step] = uint8_t((2 * at[3 * step] + 3 * s2 + middle + 4) >> 3);
}

// Filters one line of samples across an edge; `q` is the first sample after it.
WARP_FN void filter_line(uint8_t* q, int step, int strength, int qp, bool is_luma) {
    const int p0 = q[-step];
    const int p1 = q[-2 * step];
    const int q0 = q[0];
    const int q1 = q[step];
    const int alpha = deblock_alpha[qp];
    const int beta = deblock_beta[qp];
    if (std::abs(p0 - q0) >= alpha || std::abs(p1 - p0) >= beta || std::abs(q1 - q0) >= beta) return;
    const int p2 = is_luma ? q[-3 * step] : 0;
    const int q2 = is_luma ? q[2 * step] : 0;
    const bool p_flat = is_luma && std::abs(p2 - p0) < beta;
    const bool q_flat = is_luma && std::abs(q2 - q0) < beta;
    if (strength == 4) {
        const bool small_step = std::abs(p0 - q0) < (alpha >> 2) + 2;
        filter_side_strongly(q - step, -step, p_flat && small_step, q0, q1);
        filter_side_strongly(q, step, q_flat && small_step, p0, p1);
        return;
    }
    const auto limited = [](int value, int limit) { return std::min(std::max(value, -limit), limit); };
    const int clip = deblock_clip[strength - 1][qp];
    const int delta = limited((4 * (q0 - p0) + p1 - q1 + 4) >> 3, clip + (is_luma ? int(p_flat) + int(q_flat) : 1));
    const int mean = (p0 + q0 + 1) >> 1;
    q[-step] = uint8_t(warp::clip_pixel(p0 + delta));
    q[0] = uint8_t(warp::clip_pixel(q0 - delta));
    if (p_flat) q[-2 * step] = uint8_t(p1 + limited((p2 + mean - 2 * p1) >> 1, clip));
    if (q_flat) q[step] = uint8_t(q1 + limited((q2 + mean - 2 * q1) >> 1, clip));
}

// Lanes 0 to 15 take a luma line each, and the others a chroma line.
WARP_FN void filter_edge(const Neighbourhood& around, int direction, int edge, int chroma_qp_offset,
                         DeblockTile& tile) {
    const int q_qp = around.current().qp;
    const int p_qp = edge != 0 ? q_qp : direction == 0 ? around.left().qp : around.top().qp;
    const int luma_qp = (p_qp + q_qp + 1) >> 1;
    const int colour_qp = (chroma_qp(p_qp, chroma_qp_offset) + chroma_qp(q_qp, chroma_qp_offset) + 1) >> 1;
    warp::for_each(edge % 2 == 0 ? 32 : 16, [&](int lane) {
        const bool is_luma = lane < 16;
        const int line = is_luma ? lane : lane % 8;
        const int strength = tile.strengths[direction][edge][is_luma ? line / 4 : line / 2];
        if (strength == 0) return;
        const int top =
            is_luma ? DeblockTile::luma_top : DeblockTile::chroma_top + lane / 24 * DeblockTile::chroma_rows;
        const int step = direction == 0 ? 1 : DeblockTile::pitch;
        const int along = direction == 0 ? DeblockTile::pitch : 1;
        uint8_t* q =
            &tile.samples[0][0] + top * DeblockTile::pitch + 4 + line * along + edge * (is_luma ? 4 : 2) * step;
        filter_line(q, step, strength, is_luma ? luma_qp : colour_qp, is_luma);
    });
}

// Where a row of the tile is in the picture.
struct TileRow {
    warp::Row* first;  // of the macroblock's own columns
    int stride;        // to the eight before or after
    int words;
    int y;  // from the macroblock's top

    [[nodiscard]] WARP_FN uint32_t& left() const { return (&warp::as<uint32_t>(first - stride))[1]; }
};

WARP_FN TileRow tile_row(const ReferencePicture& picture, int mb_x, int mb_y, int row) {
    if (row < DeblockTile::luma_top + 16) {
        const int y = row - DeblockTile::luma_top;
        return {&warp::as<warp::Row>(picture.luma_at(16 * mb_x, 16 * mb_y + y)), picture.luma.stripe_words(), 4, y};
    }
    const int plane = (row - DeblockTile::chroma_top + 2) / DeblockTile::chroma_rows;
    const int y = row - DeblockTile::chroma_top - plane * DeblockTile::chroma_rows;
    return {&warp::as<warp::Row>(picture.chroma_at(plane, 8 * mb_x, std::max(8 * mb_y + y, 0))),
            picture.chroma.stripe_words(), 2, y};
}

// The columns to the left and the rows above are fetched only if they will be filtered.
WARP_FN void fill_tile(const ReferencePicture& picture, int mb_x, int mb_y, bool with_left, bool with_top,
                       DeblockTile& tile) {
    struct Words {
        uint32_t left;
        warp::Row first;
        warp::Row second;
    };
    warp::Lanes<Words> rows[2];
    WARP_UNROLLED
    for (int turn = 0; turn < 2; ++turn)
        rows[turn] = warp::map([&](warp::Lane lane) -> Words {
            const int row = turn * warp::width + lane;
            const TileRow place = tile_row(picture, mb_x, mb_y, row);
            if (row >= DeblockTile::rows || (place.y < 0 && !with_top)) return {};
            return {with_left && place.y >= 0 ? place.left() : 0, *place.first,
                    place.words == 4 ? place.first[place.stride] : 0};
        });
    warp::each([&](warp::Lane lane) {
        WARP_UNROLLED
        for (int turn = 0; turn < 2; ++turn) {
            if (turn * warp::width + lane >= DeblockTile::rows) return;
            auto* words = &warp::as<uint32_t>(tile.samples[turn * warp::width + lane]);
            const auto [left, first, second] = rows[turn][lane];
            words[0] = left;
            words[1] = uint32_t(first);
            words[2] = uint32_t(first >> 32);
            words[3] = uint32_t(second);
            words[4] = uint32_t(second >> 32);
        }
    });
}

WARP_FN void store_tile(const ReferencePicture& picture, int mb_x, int mb_y, bool with_left, bool with_top,
                        const DeblockTile& tile) {
    warp::for_each(DeblockTile::rows, [&](int row) {
        const TileRow place = tile_row(picture, mb_x, mb_y, row);
        if (place.y < 0 && (!with_top || place.y == -place.words)) return;  // The first row is only ever read.
        const auto* words = &warp::as<uint32_t>(tile.samples[row]);
        if (with_left && place.y >= 0) place.left() = words[0];
        *place.first = warp::join(words[1], words[2]);
        if (place.words == 4) place.first[place.stride] = warp::join(words[3], words[4]);
    });
}

WARP_FN void store_unfiltered(const Samples& samples, const ReferencePicture& picture, int mb_x, int mb_y) {
    warp::each([&](warp::Lane lane) {
        warp::as<warp::Row>(picture.luma_at(16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane))) =
            samples.luma[lane];
        if (lane < 16)
            warp::as<warp::Row>(picture.chroma_at(lane / 8, 8 * mb_x, 8 * mb_y + lane % 8)) = samples.chroma[lane];
    });
}

// Filters the current macroblock. The one above and to the right must be done.
WARP_FN void deblock(const Neighbourhood& around, const ReferencePicture& picture, int mb_x, int mb_y,
                     int chroma_qp_offset, DeblockTile& tile) {
    const auto strengths =
        warp::map([&](warp::Lane lane) { return boundary_strength(around, lane / 16, lane / 4 % 4, lane % 4); });
    warp::each([&](warp::Lane lane) { tile.strengths[lane / 16][lane / 4 % 4][lane % 4] = uint8_t(strengths[lane]); });
    const uint32_t filtered = warp::ballot([&](warp::Lane lane) { return strengths[lane] != 0; });
    if (filtered == 0) return;
    const bool with_left = (filtered & 0xf) != 0;
    const bool with_top = (filtered & 0xf0000) != 0;
    fill_tile(picture, mb_x, mb_y, with_left, with_top, tile);
    for (uint32_t rest = filtered; rest != 0;) {
        const int edge = warp::lowest_bit(rest) / 4;
        rest &= ~(0xfU << 4 * edge);
        filter_edge(around, edge / 4, edge % 4, chroma_qp_offset, tile);
    }
    store_tile(picture, mb_x, mb_y, with_left, with_top, tile);
}

}  // namespace warp264::h264
