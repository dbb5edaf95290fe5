// Clause 8.4.2: prediction from reference pictures whose half samples were computed in advance.
#pragma once
#include "h264/macroblock.hpp"
#include "h264/reference_picture.hpp"
#include "h264/weights.hpp"

namespace warp264::h264 {

inline constexpr int max_refs = 2;  // in each list

// Lists hold different pictures: the first earlier ones, the second later ones.
struct ReferenceLists {
    ReferencePicture pictures[2][max_refs];
    int count[2];
    int implicit_weight[max_refs][max_refs];  // of the second list's picture, out of 64
    Weights weights;
};

// Clause 8.4.2.3.1, from display positions, for a frame between the two references.
constexpr int implicit_weight(int before, int current, int after) {
    const int from_before = 2 * (current - before);
    const int between = 2 * (after - before);
    return (from_before * ((16384 + between / 2) / between) + 32) >> 8;
}

// The row that starts at (half_x, half_y) half samples.
WARP_FN warp::PendingRow start_loading_halves(const LumaPlanes& luma, int half_x, int half_y) {
    return luma.start_loading((half_x & 1) + 2 * (half_y & 1), half_x >> 1, half_y >> 1);
}

// In quarter samples of the luma planes.
struct QuarterPlace {
    int x, y;
};

// Of eight samples from (x, y) of the picture, moved by `mv`, with room for `margin` more quarters around them.
WARP_FN QuarterPlace quarter_place(const LumaPlanes& luma, int x, int y, Mv mv, int margin = 0) {
    return {std::min(std::max(4 * (x + luma_side_margin) + mv.x, margin), 4 * (luma.width - 9) - margin),
            std::min(std::max(4 * (y + luma_top_margin) + mv.y, margin), 4 * (luma.height - 2) - margin)};
}

// A quarter position is the mean of two half positions; on a diagonal, of the two that are half in one axis.
class PendingLuma {
public:
    PendingLuma() = default;
    WARP_FN PendingLuma(const LumaPlanes& luma, QuarterPlace place) {
        const auto [x, y] = place;
        const int swap = x & y & ~((x ^ y) >> 1) & 1;
        first_ = start_loading_halves(luma, x >> 1, (y + swap) >> 1);
        second_ = start_loading_halves(luma, (x + 1) >> 1, (y + 1 - swap) >> 1);
    }

    [[nodiscard]] WARP_FN warp::Row samples() const { return warp::average(first_.eight(), second_.eight()); }

private:
    warp::PendingRow first_;
    warp::PendingRow second_;
};

// Four samples, from a plane that has no margins.
WARP_FN uint32_t predict_chroma_word(const Plane& plane, int x, int y, Mv mv) {
    const Strip strip = plane.strip(x + (mv.x >> 3));
    return warp::bilinear_word(strip.row(y + (mv.y >> 3)), strip.row(y + (mv.y >> 3) + 1), mv.x & 7, mv.y & 7);
}

// The same from a reference.
class PendingChroma {
public:
    PendingChroma() = default;
    WARP_FN PendingChroma(const ChromaPlanes& chroma, int plane, int x, int y, Mv mv) : mv_(mv) {
        const int left = std::min(std::max(x + chroma_side_margin + (mv.x >> 3), 0), chroma.width - 8);
        const auto row = [&](int below) {
            return chroma.start_loading(plane, left, std::min(std::max(y + (mv.y >> 3) + below, 0), chroma.height - 1));
        };
        upper_ = row(0);
        lower_ = row(1);
    }

    [[nodiscard]] WARP_FN warp::Row samples() const {
        return warp::bilinear_word(upper_.eight(), lower_.eight(), mv_.x & 7, mv_.y & 7);
    }

private:
    warp::PendingRow upper_;
    warp::PendingRow lower_;
    Mv mv_;
};

// A lane's samples from the lists that its quadrant uses.
template <class Pending>
class PendingPrediction {
public:
    PendingPrediction() = default;

    // start(picture, mv) begins to predict from one list.
    template <class Start>
    WARP_FN PendingPrediction(const ReferenceLists& lists, const Motion& motion, int quadrant, Start start) {
        const int ref_0 = motion.ref[0][quadrant];
        const int ref_1 = motion.ref[1][quadrant];
        const auto from = [&](bool second) {
            return start(lists.pictures[int(second)][second ? ref_1 : ref_0], motion.mv[int(second)][quadrant]);
        };
        first_ = from(ref_0 < 0);
        if (ref_0 < 0 || ref_1 < 0) return;
        second_ = from(true);
        weight_ = lists.implicit_weight[ref_0][ref_1];
    }

    [[nodiscard]] WARP_FN warp::Row samples(const Weights& weights, int component) const {
        const warp::Row first = first_.samples();
        if (weight_ == alone) return weights.used ? weights.of[component].apply(first) : first;
        const warp::Row second = second_.samples();
        return weight_ == 32 ? warp::average(first, second) : warp::blend(first, second, weight_);
    }

private:
    static constexpr int alone = -1;

    Pending first_{};
    Pending second_{};
    int weight_ = alone;
};

WARP_FN PendingPrediction<PendingLuma> start_luma(const ReferenceLists& lists, const Motion& motion, int mb_x, int mb_y,
                                                  int lane) {
    return {lists, motion, lane / 8, [&](const ReferencePicture& picture, Mv mv) {
                const LumaPlanes luma = picture.luma;
                return PendingLuma(
                    luma, quarter_place(luma, 16 * mb_x + warp::block_x(lane), 16 * mb_y + warp::block_y(lane), mv));
            }};
}

WARP_LARGE warp::Block predict_luma(const ReferenceLists& lists, const Motion& motion, int mb_x, int mb_y) {
    return warp::map(
        [&](warp::Lane lane) { return start_luma(lists, motion, mb_x, mb_y, lane).samples(lists.weights, 0); });
}

WARP_LARGE void predict(const ReferenceLists& lists, const Motion& motion, int mb_x, int mb_y, Samples& out) {
    warp::each([&](warp::Lane lane) {
        const int plane = lane / 16;
        const int y = lane / 2 % 8;
        const int half = lane % 2;
        const auto luma = start_luma(lists, motion, mb_x, mb_y, lane);
        const PendingPrediction<PendingChroma> chroma(
            lists, motion, y / 4 * 2 + half, [&](const ReferencePicture& picture, Mv mv) {
                return PendingChroma(picture.chroma, plane, 8 * mb_x + 4 * half, 8 * mb_y + y, mv);
            });
        out.luma[lane] = luma.samples(lists.weights, 0);
        (&warp::as<uint32_t>(out.chroma))[lane] = uint32_t(chroma.samples(lists.weights, 1 + plane));
    });
}

}  // namespace warp264::h264
