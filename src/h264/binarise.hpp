// Clauses 7.3.5 and 9.3.2: a macroblock's syntax as CABAC bins, each with its context. One lane does one macroblock.
//
// A Sink has decision(context, bin), bypass(bits, count) and terminate(bin). It may store, count or price them.
#pragma once
#include <cstdlib>

#include "h264/intra_prediction.hpp"
#include "h264/syntax.hpp"

namespace warp264::h264 {

template <class Sink>
WARP_FN void write_exp_golomb(Sink& sink, int value, int order) {
    const uint32_t code = uint32_t(value) + (1U << order);
    const int suffix = warp::bit_width(code) - 1;
    sink.bypass((2U << (suffix - order)) - 2, suffix - order + 1);
    sink.bypass(code - (1U << suffix), suffix);
}

template <class Sink>
WARP_FN void write_block_mode(Sink& sink, int mode, int predicted) {
    sink.decision(context::intra_mode_predicted, mode == predicted);
    if (mode == predicted) return;
    const int other = mode > predicted ? mode - 1 : mode;
    for (int bit = 0; bit < 3; ++bit) sink.decision(context::intra_mode, (other >> bit & 1) != 0);
}

template <class Sink>
WARP_FN void write_level(Sink& sink, BlockKind kind, int state, int magnitude) {
    const int base = block_contexts[kind].level;
    sink.decision(base + first_level_increment(state), magnitude > 1);
    const int later = base + later_level_increment(kind, state);
    for (int step = 2; step <= std::min(magnitude, 14); ++step) sink.decision(later, magnitude > step);
    if (magnitude > 14) write_exp_golomb(sink, magnitude - 15, 0);
}

// A block that has a level other than zero.
template <class Sink>
WARP_FN void write_levels(Sink& sink, const ResidualBlock& block) {
    const BlockKind kind = block.kind;
    const int16_t* levels = block.levels;
    const int stride = block.stride();
    const int count = block_contexts[kind].count;
    int last = count - 1;
    while (levels[last * stride] == 0) --last;
    for (int place = 0; place <= std::min(last, count - 2); ++place) {
        const bool significant = levels[place * stride] != 0;
        sink.decision(significant_context(kind, place), significant);
        if (significant) sink.decision(last_context(kind, place), place == last);
    }
    int state = 0;
    for (int place = last; place >= 0; --place) {
        const int level = levels[place * stride];
        if (level == 0) continue;
        write_level(sink, kind, state, std::abs(level));
        sink.bypass(level < 0 ? 1 : 0, 1);
        state = next_level_state(state, std::abs(level));
    }
}

template <class Sink>
class MacroblockWriter {
public:
    WARP_FN MacroblockWriter(Sink& sink, const SliceSyntax& slice, const Macroblock& mb, const Macroblock& left,
                             const Macroblock& top)
        : sink_(sink), slice_(slice), mb_(mb), left_(left), top_(top) {}

    // All that comes before the residual. The QP's change is used only if the macroblock sends one.
    WARP_FN void write_header(int qp_delta, bool previous_changed_qp) {
        if (slice_.type != SliceType::i) {
            const int base = slice_.type == SliceType::p ? context::skip_p : context::skip_b;
            sink_.decision(base + count([](const Macroblock& n) { return n.type != MbType::skip; }),
                           mb_.type == MbType::skip);
            if (mb_.type == MbType::skip) return;
            if (slice_.type == SliceType::p)
                write_p_type();
            else
                write_b_type();
        }
        if (mb_.is_intra()) write_intra_prediction();
        if (mb_.has_partitions()) write_motion();
        if (mb_.type != MbType::intra_16x16) write_cbp();
        if (!mb_.is_intra() && (mb_.cbp & 15) != 0) write_transform_size();
        if (mb_.sends_qp()) write_qp_delta(qp_delta, previous_changed_qp);
    }

    WARP_FN void write_residual(const Levels& levels) {
        // One loop over all blocks in coding order keeps the lanes of a warp in the same code.
        for (uint32_t rest = sent_blocks(mb_); rest != 0; rest &= rest - 1) {
            const ResidualBlock block = residual_block(mb_, levels, warp::lowest_bit(rest));
            const bool coded = (mb_.coded >> block.bit & 1) != 0;
            if (block.kind != luma_8x8) sink_.decision(coded_context(block), coded);
            if (coded) write_levels(sink_, block);
        }
    }

private:
    // How many of the two neighbours exist and pass the test.
    template <class Test>
    [[nodiscard]] WARP_FN int count(Test test) const {
        return int(left_.is_available() && test(left_)) + int(top_.is_available() && test(top_));
    }

    // 1 for the first list, 2 for the second, 3 for both.
    [[nodiscard]] WARP_FN int lists_of(int quadrant) const {
        return int(mb_.motion.ref[0][quadrant] >= 0) + 2 * int(mb_.motion.ref[1][quadrant] >= 0);
    }

    WARP_FN void write_p_type() {
        sink_.decision(context::mb_type_p, mb_.is_intra());
        if (mb_.is_intra()) return;
        const bool halves = mb_.shape() == shape_16x8 || mb_.shape() == shape_8x16;
        sink_.decision(context::mb_type_p + 1, halves);
        sink_.decision(context::mb_type_p + (halves ? 3 : 2), (mb_.shape() & shape_16x8) != 0);
    }

    // Table 7-14, with 23 for all intra types.
    [[nodiscard]] WARP_FN int b_type_number() const {
        if (mb_.is_intra()) return 23;
        if (mb_.shape() == shape_16x16) return lists_of(0);
        if (mb_.shape() == shape_8x8) return 22;
        constexpr uint64_t halved_by_lists = 0xa98735642;  // a digit for each pair of list choices
        const int pair = 3 * (lists_of(0) - 1) + lists_of(3) - 1;
        return 2 * int(halved_by_lists >> 4 * pair & 15) + int(mb_.shape() == shape_8x16);
    }

    WARP_FN void write_b_type() {
        constexpr int base = context::mb_type_b;
        const int sent = count([](const Macroblock& n) { return n.type != MbType::skip && n.type != MbType::direct; });
        sink_.decision(base + sent, mb_.type != MbType::direct);
        if (mb_.type == MbType::direct) return;
        const int number = b_type_number();
        sink_.decision(base + 3, number > 2);
        if (number <= 2) return sink_.decision(base + 5, number == 2);
        const bool long_code = number > 11 && number < 22;
        const int code = long_code ? number + 4 : number < 11 ? number - 3 : number == 11 ? 14 : number == 22 ? 15 : 13;
        const int first = long_code ? 4 : 3;
        WARP_ROLLED
        for (int bit = first; bit >= 0; --bit) sink_.decision(base + (bit == first ? 4 : 5), (code >> bit & 1) != 0);
    }

    WARP_FN void write_intra_type() {
        const bool in_i = slice_.type == SliceType::i;
        const int base = in_i                          ? context::mb_type_i
                         : slice_.type == SliceType::p ? context::intra_in_p
                                                       : context::intra_in_b;
        const int whole = count([](const Macroblock& n) { return n.type != MbType::intra_blocks; });
        sink_.decision(base + (in_i ? whole : 0), mb_.type == MbType::intra_16x16);
        if (mb_.type != MbType::intra_16x16) return;
        sink_.terminate(false);
        sink_.decision(base + (in_i ? 3 : 1), (mb_.cbp & 15) != 0);
        sink_.decision(base + (in_i ? 4 : 2), mb_.cbp >= 16);
        if (mb_.cbp >= 16) sink_.decision(base + (in_i ? 5 : 2), mb_.cbp >= 32);
        sink_.decision(base + (in_i ? 6 : 3), (mb_.mode_16x16 & 2) != 0);
        sink_.decision(base + (in_i ? 7 : 3), (mb_.mode_16x16 & 1) != 0);
    }

    WARP_FN void write_intra_prediction() {
        write_intra_type();
        if (mb_.type == MbType::intra_blocks) {
            write_transform_size();
            WARP_ROLLED
            for (int block = 0; block < 16; block += mb_.transform_8x8 ? 4 : 1)
                write_block_mode(sink_, mb_.intra_modes[raster_of(block)],
                                 predicted_block_mode(mb_, left_, top_, raster_of(block)));
        }
        const int directed = count([](const Macroblock& n) { return n.chroma_mode != 0; });
        WARP_ROLLED
        for (int step = 0; step <= std::min<int>(mb_.chroma_mode, 2); ++step)
            sink_.decision(context::chroma_mode + (step == 0 ? directed : 3), mb_.chroma_mode > step);
    }

    WARP_FN void write_transform_size() {
        if (!slice_.allows_8x8) return;
        sink_.decision(context::transform_size + count([](const Macroblock& n) { return n.transform_8x8; }),
                       mb_.transform_8x8);
    }

    WARP_FN void write_sub_type(int quadrant) {
        if (slice_.type == SliceType::p) return sink_.decision(context::sub_type_p, true);
        constexpr int base = context::sub_type_b;
        const bool direct = (mb_.direct_quadrants >> quadrant & 1) != 0;
        sink_.decision(base, !direct);
        if (direct) return;
        const int lists = lists_of(quadrant);
        sink_.decision(base + 1, lists == 3);
        if (lists == 3) {
            sink_.decision(base + 2, false);
            sink_.decision(base + 3, false);
        }
        sink_.decision(base + 3, lists == 2);
    }

    // The macroblocks that hold the quadrants to the left of and above a quadrant.
    [[nodiscard]] WARP_FN const Macroblock& beside(int quadrant) const { return (quadrant & 1) != 0 ? mb_ : left_; }
    [[nodiscard]] WARP_FN const Macroblock& above(int quadrant) const { return (quadrant & 2) != 0 ? mb_ : top_; }

    WARP_FN void write_ref(int list, int quadrant) {
        const auto far = [&](const Macroblock& n, int q) {
            return int(n.motion.ref[list][q] > 0 && (n.direct_quadrants >> q & 1) == 0);
        };
        const int first = far(beside(quadrant), quadrant ^ 1) + 2 * far(above(quadrant), quadrant ^ 2);
        const int ref = mb_.motion.ref[list][quadrant];
        WARP_ROLLED
        for (int step = 0; step <= ref; ++step)
            sink_.decision(context::ref_idx + (step == 0 ? first : step == 1 ? 4 : 5), ref > step);
    }

    WARP_FN void write_mvd_component(int base, int value, int nearby) {
        const int magnitude = std::abs(value);
        sink_.decision(base + (nearby < 3 ? 0 : nearby <= 32 ? 1 : 2), magnitude != 0);
        if (magnitude == 0) return;
        WARP_ROLLED
        for (int step = 1; step <= std::min(magnitude, 8); ++step)
            sink_.decision(base + std::min(step + 2, 6), magnitude > step);
        if (magnitude > 8) write_exp_golomb(sink_, magnitude - 9, 3);
        sink_.bypass(value < 0 ? 1 : 0, 1);
    }

    WARP_FN void write_mvd(int list, int quadrant) {
        const Mv mvd = mb_.mvd[list][quadrant];
        const Mv a = beside(quadrant).mvd[list][quadrant ^ 1];
        const Mv b = above(quadrant).mvd[list][quadrant ^ 2];
        write_mvd_component(context::mvd_x, mvd.x, std::abs(a.x) + std::abs(b.x));
        write_mvd_component(context::mvd_y, mvd.y, std::abs(a.y) + std::abs(b.y));
    }

    WARP_FN void write_motion() {
        if (mb_.shape() == shape_8x8) {
            WARP_ROLLED
            for (int quadrant = 0; quadrant < 4; ++quadrant) write_sub_type(quadrant);
        }
        const uint32_t sent = sent_vectors(mb_);
        for (uint32_t rest = sent_refs(slice_, sent); rest != 0; rest &= rest - 1)
            write_ref(warp::lowest_bit(rest) / 4, warp::lowest_bit(rest) % 4);
        for (uint32_t rest = sent; rest != 0; rest &= rest - 1)
            write_mvd(warp::lowest_bit(rest) / 4, warp::lowest_bit(rest) % 4);
    }

    WARP_FN void write_cbp() {
        WARP_UNROLLED
        for (int quadrant = 0; quadrant < 4; ++quadrant) {
            const int a = ~beside(quadrant).cbp >> (quadrant ^ 1) & 1;
            const int b = ~above(quadrant).cbp >> (quadrant ^ 2) & 1;
            sink_.decision(context::cbp_luma + a + 2 * b, (mb_.cbp >> quadrant & 1) != 0);
        }
        const auto at_least = [&](int cbp) { return int(left_.cbp >= cbp) + 2 * int(top_.cbp >= cbp); };
        sink_.decision(context::cbp_chroma + at_least(16), mb_.cbp >= 16);
        if (mb_.cbp >= 16) sink_.decision(context::cbp_chroma + 4 + at_least(32), mb_.cbp >= 32);
    }

    WARP_FN void write_qp_delta(int delta, bool previous_changed_qp) {
        const int code = signed_code_number(wrapped_qp_delta(delta));
        WARP_ROLLED
        for (int step = 0; step <= code; ++step)
            sink_.decision(context::qp_delta + (step == 0 ? int(previous_changed_qp) : step == 1 ? 2 : 3), code > step);
    }

    [[nodiscard]] WARP_FN int coded_context(const ResidualBlock& block) const {
        const auto flags = [&](const Macroblock& n) { return n.is_available() ? n.coded : mb_.is_intra() ? ~0U : 0U; };
        const uint32_t a = (block.at_left() ? flags(left_) : mb_.coded) >> block.left_bit();
        const uint32_t b = (block.at_top() ? flags(top_) : mb_.coded) >> block.top_bit();
        return block_contexts[block.kind].coded + int(a & 1) + 2 * int(b & 1);
    }

    Sink& sink_;
    const SliceSyntax& slice_;
    const Macroblock& mb_;
    const Macroblock& left_;
    const Macroblock& top_;
};

}  // namespace warp264::h264
