// A warp's memory while it codes a row, and the measures by which it compares ways to code a macroblock.
#pragma once
#include "compute/atomics.hpp"
#include "compute/fixed_point.hpp"
#include "encoder/macroblock/frame_job.hpp"
#include "encoder/macroblock/quantise.hpp"
#include "encoder/macroblock/step.hpp"
#include "encoder/tuning.hpp"
#include "h264/deblock.hpp"
#include "h264/interpolation.hpp"

namespace warp264::encoder {

inline constexpr int no_cost = 1 << 30;

// The QP of a macroblock, and the prices that follow from the QP that it would like to have.
struct Rates {
    int qp;
    int chroma_qp;
    int lambda_q8;         // squared error for a bit
    int distortion_shift;  // Far beyond QP 51, distortion counts for less, since costs could not hold more for bits.
    int search_lambda_q4;  // SATD for a bit
    int trellis_scale_q8;
    int chroma_weight_q4;
    bool must_send_qp;

    // Costs are in 16ths of a squared error.
    [[nodiscard]] WARP_FN int cost_of(int bits_q8) const { return int(int64_t{lambda_q8} * bits_q8 >> 12); }
    [[nodiscard]] WARP_FN int satd_of(int bits) const { return search_lambda_q4 * bits >> 4; }
};

WARP_FN Rates rates_at(int qp, int wanted_qp_q8, int chroma_qp_offset, bool must_send_qp) {
    const auto scaled = [](int value, int doublings_q8) {
        return int(int64_t{value} * warp::exp2(8 * 256 + doublings_q8) >> 8);
    };
    const int chroma_qp = h264::chroma_qp(qp, chroma_qp_offset);
    const int priced_q8 = std::min(std::max(wanted_qp_q8, 256 * std::max(qp - 3, 0)), 256 * 75);
    const int shift = std::max(priced_q8 - 256 * h264::max_qp, 0) / (3 * 256);
    return {qp,
            chroma_qp,
            scaled(tuning::lambda_q8, priced_q8 / 3 - 256 * (4 + shift)),
            shift,
            scaled(tuning::search_lambda_q4, priced_q8 / 6 - 256 * 2),
            scaled(256, std::min((priced_q8 - 256 * qp) / 3, 256 * 5)),
            scaled(tuning::chroma_weight_q4, std::min(qp - chroma_qp, 6) * 256 / 3),
            must_send_qp};
}

// The best way found so far. Its levels go straight to the frame.
struct Choice {
    h264::Samples samples;
    h264::Macroblock mb;
    int cost;
};

// A vector for a lane's quadrant, as part of the shape in the lane's two low bits.
struct Found {
    h264::Mv mv;
    int cost;          // as SATD, of the partition
    int rate_and_ref;  // four times the rate's share of that, plus the reference

    [[nodiscard]] WARP_FN int rate() const { return rate_and_ref >> 2; }
    [[nodiscard]] WARP_FN int ref() const { return rate_and_ref & 3; }
};

// Motion that is worth coding in full.
struct InterOption {
    h264::Motion motion;
    int direct_quadrants;
};

struct InterState {
    static constexpr int inferred_option = 4;

    h264::Mv predicted[2][h264::max_refs];
    h264::Motion inferred;
    int inferred_satd[4];
    int inferred_distortion[4];
    InterOption options[4];  // by shape
    int option_costs[5];     // as SATD: of each shape, then of the inferred motion
    int skip_satd;
    int trials;  // after the search
};

struct CodedPart {
    int cost;
    uint32_t coded;  // as in Macroblock
    int cbp;
};

// The chroma that all intra types share. Its samples stay on trial.
struct IntraChroma {
    h264::ChromaLevels levels;
    CodedPart part;
    int mode;
};

struct IntraScratch {
    h264::IntraCanvas canvas;
    h264::IntraPalette palette;
    alignas(16) warp::Row repeated_source[32];  // one block, once for each mode on trial
    h264::LumaLevels levels;
};

// All that lasts from one macroblock of a row to the next.
struct alignas(16) RowState {
    int x;
    int y;
    int running_qp;
    int inherited_qp;  // at the end of the row above
    bool previous_changed_qp;
    h264::Neighbourhood around;  // The current macroblock is the one on trial.
    h264::IntraBorder border;
};

// All that lasts from one step to the next.
struct MacroblockState : RowState {
    Rates rates;
    BlockAnalysis analysis;
    int source_texture[4];
    int least_satd;  // of the inter predictions
    h264::Samples source;
    union {
        h264::Samples trial;   // a prediction, and then its reconstruction
        Found found[2][4][4];  // during the search, by list, quadrant and shape
    };
    Choice best;
    union {
        InterState inter;
        IntraChroma intra_chroma;
    };
};

struct Workspace : MacroblockState {
    FrameJob frame;
    warp::Convoy* convoy;  // of the warps that take the same step
    alignas(16) ResidualScratch residual;
    union {
        Found found_by_lane[warp::width];
        IntraScratch intra;
        h264::DeblockTile tile;
        h264::InterpolationScratch interpolation;
    };

    [[nodiscard]] constexpr int index() const { return y * frame.grid.columns + x; }
};

// The energy of each quadrant's detail, leaving out the means of its 4x4 blocks.
WARP_FN warp::Lanes<int> quadrant_texture(const warp::Block& block) {
    const auto shares = warp::satd_shares(block, warp::map([](warp::Lane) { return warp::Row{0}; }));
    return warp::group_sum<8>(warp::map([&](warp::Lane lane) { return shares[lane] - h264::sum_of(block[lane]); }));
}

// Each lane receives its quadrant's distortion, as a cost. `texture` is that of the source's quadrants.
WARP_LARGE warp::Lanes<int> quadrant_distortion(const Workspace& ws, const warp::Row* source, const warp::Row* shown,
                                                const warp::Lanes<int>& texture) {
    const int shift = ws.rates.distortion_shift;
    const auto errors = warp::group_sum<8>(
        warp::map([&](warp::Lane lane) { return 16 * warp::ssd(source[lane], shown[lane]) >> shift; }));
    const int weight = ws.frame.effort.texture_weight_q4;
    if (weight == 0) return errors;
    const auto kept = quadrant_texture(warp::map([&](warp::Lane lane) { return shown[lane]; }));
    const int price_q4 = weight * ws.rates.search_lambda_q4 >> 4;
    return warp::map([&](warp::Lane lane) {
        return errors[lane] + (price_q4 * std::abs(kept[lane] - texture[lane]) >> (shift + 1));
    });
}

WARP_FN warp::Lanes<int> luma_distortion(const Workspace& ws) {
    return quadrant_distortion(ws, ws.source.luma, ws.trial.luma,
                               warp::map([&](warp::Lane lane) { return ws.source_texture[lane / 8]; }));
}

WARP_FN int chroma_distortion(const Workspace& ws) {
    return ws.rates.chroma_weight_q4 *
               warp::sum(warp::row_ssd(h264::chroma_of(ws.source), h264::chroma_of(ws.trial))) >>
           ws.rates.distortion_shift;
}

WARP_FN int sum_of_quadrants(const warp::Lanes<int>& lanes) {
    return warp::sum(warp::map([&](warp::Lane lane) { return lane % 8 == 0 ? lanes[lane] : 0; }));
}

// Bit q is the answer for quadrant q.
template <class Test>
WARP_FN uint32_t quadrants_where(Test test) {
    const uint32_t lanes = warp::ballot(test) & 0x01010101;
    return lanes * 0x01020408 >> 24;
}

WARP_FN bool intra_can_rival(const Workspace& ws, int satd, int margin_q8) {
    return 256 * int64_t{satd + ws.rates.satd_of(ws.frame.effort.intra_bits)} < int64_t{ws.least_satd} * margin_q8;
}

WARP_FN void start_trial(Workspace& ws, h264::MbType type) {
    warp::copy(ws.around.current(), h264::empty_macroblock);
    warp::once([&] { ws.around.current().type = type; });
}

// Adds the header's cost to `cost`, and keeps the macroblock on trial if that makes it the best.
WARP_LARGE int finish_trial(Workspace& ws, int cost, const h264::LumaLevels& luma_levels,
                            const h264::ChromaLevels& chroma_levels) {
    if (cost >= ws.best.cost) return cost;
    const h264::Macroblock& mb = ws.around.current();
    BinPricer pricer{*ws.frame.costs};
    h264::MacroblockWriter(pricer, ws.frame.slice, mb, ws.around.left(), ws.around.top())
        .write_header(ws.rates.qp - ws.running_qp, ws.previous_changed_qp);
    constexpr int forced_level_bits_q8 = 20 * 256;
    cost += ws.rates.cost_of(pricer.bits_q8 + (ws.rates.must_send_qp && !mb.sends_qp() ? forced_level_bits_q8 : 0));
    if (cost >= ws.best.cost) return cost;
    warp::copy(ws.best.mb, mb);
    warp::copy(ws.best.samples, ws.trial);
    if (mb.coded != 0) {
        h264::Levels& levels = ws.frame.levels[ws.index()];
        warp::copy(levels.luma, luma_levels);
        warp::copy(levels.chroma, chroma_levels);
    }
    warp::once([&] { ws.best.cost = cost; });
    return cost;
}

}  // namespace warp264::encoder
