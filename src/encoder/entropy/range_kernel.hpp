#pragma once
#include "encoder/entropy/piece.hpp"

namespace warp264::encoder {

// Codes resolved bins. A lane for each piece. Those whose start is unknown come in long runs, where all macroblocks are
// skipped, so they are left to the host, which is many times as quick as a lane.
struct CodePiecesKernel {
    using Scratch = h264::CabacTables;
    static constexpr int lookback = 384;
    static constexpr int no_bins = h264::bypass_run;

    const Piece* pieces;
    int piece_count;
    const h264::Bin* bins;
    h264::PieceCode* codes;

    // After a less probable symbol, the range depends only on the quarter that it was in.
    [[nodiscard]] WARP_FN int start_of(const Scratch& tables, int number) const {
        const Piece& piece = pieces[number];
        if (number == piece.first_piece) return h264::initial_range;
        int ranges[] = {256, 320, 384, 448};
        uint32_t ignored = h264::bypass_run;  // Until then, all counts as a bypass run.
        visit_items(bins, piece.first - lookback, piece.first, no_bins, [&](uint32_t bin) {
            if (h264::is_unlikely(bin)) ignored = 0;
            WARP_UNROLLED
            for (int& range : ranges) range = tables.narrow(range, bin | ignored).range;
        });
        return ranges[0] == ranges[1] && ranges[0] == ranges[2] && ranges[0] == ranges[3] ? ranges[0] : unknown_start;
    }

    WARP_FN void operator()(int index, Scratch& tables) const {
        warp::copy(tables, h264::cabac_tables);
        warp::Lanes<bool> is_left{};
        warp::each([&](warp::Lane lane) {
            const int number = index * warp::width + lane;
            if (number >= piece_count) return;
            const int range = start_of(tables, number);
            is_left[lane] = range == unknown_start;
            if (is_left[lane]) return;
            h264::PieceCoder coder(tables, range, codes[number]);
            visit_items(bins, pieces[number].first, pieces[number].end, no_bins, [&](uint32_t bin) { coder.add(bin); });
            coder.finish();
        });
        for (uint32_t left = warp::ballot([&](warp::Lane lane) { return is_left[lane]; }); left != 0; left &= left - 1)
            leave_to_host(index * warp::width + warp::lowest_bit(left));
    }

    WARP_FN void leave_to_host(int number) const {
        const Piece piece = pieces[number];
        h264::PieceCode& code = codes[number];
        warp::once([&] { code.summary.uncoded = piece.end - piece.first; });
        constexpr int at_once = 8;
        warp::each([&](warp::Lane lane) {
            WARP_ROLLED
            for (int first = lane; first < h264::piece_bins; first += at_once * warp::width) {
                h264::Bin loaded[at_once];
                WARP_UNROLLED
                for (int i = 0; i < at_once; ++i)
                    loaded[i] = bins[std::min(piece.first + first + i * warp::width, piece.end - 1)];
                WARP_UNROLLED
                for (int i = 0; i < at_once; ++i)
                    (&warp::as<h264::Bin>(code.words))[first + i * warp::width] = loaded[i];
            }
        });
    }
};

}  // namespace warp264::encoder
