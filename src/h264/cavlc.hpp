// Clauses 7.3.5 and 9.2: a Baseline macroblock's syntax in CAVLC, as a Sink's bypass bits. One lane does one
// macroblock. Runs of skipped macroblocks are left to `pack_bits`, which is told of each by a decision.
#pragma once
#include <cstdlib>

#include "h264/cavlc_tables.hpp"
#include "h264/intra_prediction.hpp"
#include "h264/syntax.hpp"

namespace warp264::h264 {

// From here up, no level needs a longer code than Baseline has.
inline constexpr int least_cavlc_qp = 12;

// A macroblock with its levels.
struct CodedMacroblock {
    const Macroblock& mb;
    const Levels* levels;  // null outside the picture
};

template <class Sink>
class CavlcWriter {
public:
    WARP_FN CavlcWriter(Sink& sink, const SliceSyntax& slice, CodedMacroblock own, CodedMacroblock left,
                        CodedMacroblock top)
        : sink_(sink), slice_(slice), mb_(own.mb), own_(own), left_(left), top_(top) {}

    WARP_FN void write(int qp_delta) {
        if (slice_.type == SliceType::p) sink_.decision(context::skip_p, mb_.type == MbType::skip);
        if (mb_.type == MbType::skip) return;
        if (mb_.is_intra())
            write_intra_prediction();
        else
            write_motion();
        if (mb_.type != MbType::intra_16x16) ue(cbp_code_numbers[int(mb_.is_intra())][mb_.cbp]);
        if (mb_.sends_qp()) ue(signed_code_number(wrapped_qp_delta(qp_delta)));
        for (uint32_t rest = sent_blocks(mb_); rest != 0; rest &= rest - 1)
            write_block(residual_block(mb_, *own_.levels, warp::lowest_bit(rest)));
    }

private:
    WARP_FN void ue(int value) { sink_.bypass(value + 1, 2 * warp::bit_width(uint32_t(value + 1)) - 1); }
    WARP_FN void code(uint16_t tabled) { sink_.bypass(tabled & 255, tabled >> 8); }

    WARP_FN void write_intra_prediction() {
        const int whole_type = 1 + mb_.mode_16x16 + 4 * (mb_.cbp >> 4) + ((mb_.cbp & 15) != 0 ? 12 : 0);
        ue((slice_.type == SliceType::p ? 5 : 0) + (mb_.type == MbType::intra_16x16 ? whole_type : 0));
        for (int block = 0; block < 16 && mb_.type == MbType::intra_blocks; ++block) {
            const int mode = mb_.intra_modes[raster_of(block)];
            const int predicted = predicted_block_mode(mb_, left_.mb, top_.mb, raster_of(block));
            sink_.bypass(mode == predicted ? 1 : mode - int(mode > predicted), mode == predicted ? 1 : 4);
        }
        ue(mb_.chroma_mode);
    }

    WARP_FN void write_motion() {
        ue((mb_.shape() & 1) * 2 + mb_.shape() / 2);
        if (mb_.shape() == shape_8x8) sink_.bypass(15, 4);  // four whole quadrants
        const uint32_t sent = sent_vectors(mb_);
        for (uint32_t rest = sent_refs(slice_, sent); rest != 0; rest &= rest - 1) {
            const int ref = mb_.motion.ref[0][warp::lowest_bit(rest)];
            if (slice_.ref_count[0] == 2)
                sink_.bypass(1 - ref, 1);
            else
                ue(ref);
        }
        for (uint32_t rest = sent; rest != 0; rest &= rest - 1) {
            ue(signed_code_number(mb_.mvd[0][warp::lowest_bit(rest)].x));
            ue(signed_code_number(mb_.mvd[0][warp::lowest_bit(rest)].y));
        }
    }

    // A bit for each place that has a level.
    WARP_FN static uint32_t places_of(const Macroblock& mb, const ResidualBlock& block) {
        uint32_t places = 0;
        for (int place = 0; place < block_contexts[block.kind].count && (mb.coded >> block.bit & 1) != 0; ++place)
            places |= uint32_t(block.levels[place * block.stride()] != 0) << place;
        return places;
    }

    // Which of the tables of coeff_token the neighbouring blocks' counts of levels choose.
    [[nodiscard]] WARP_FN int token_table(ResidualBlock block) const {
        if (block.kind == chroma_dc) return 4;
        if (block.kind == luma_dc) block = {luma_ac, 0, 4, nullptr};
        const auto count = [](const CodedMacroblock& n, int bit) {
            if (n.levels == nullptr) return -1;
            return warp::count_bits(places_of(n.mb, residual_block(n.mb, *n.levels, block_number(bit))));
        };
        const int a = count(block.at_left() ? left_ : own_, block.left_bit());
        const int b = count(block.at_top() ? top_ : own_, block.top_bit());
        const int expected = a >= 0 && b >= 0 ? (a + b + 1) / 2 : std::max(a, b);
        return int(expected >= 2) + int(expected >= 4) + int(expected >= 8);
    }

    WARP_FN void write_level(int number, int suffix_bits) {
        const int escape = suffix_bits == 0 ? 30 : 15 << suffix_bits;
        if (number >= escape) return sink_.bypass(1 << 12 | (number - escape), 16 + 12);
        if (suffix_bits == 0 && number >= 14) return sink_.bypass(1 << 4 | (number - 14), 15 + 4);
        sink_.bypass(1 << suffix_bits | (number & ((1 << suffix_bits) - 1)), (number >> suffix_bits) + 1 + suffix_bits);
    }

    WARP_FN static int pop_highest(uint32_t& places) {
        const int place = warp::bit_width(places) - 1;
        places ^= 1U << place;
        return place;
    }

    WARP_FN void write_block(const ResidualBlock& block) {
        const uint32_t places = places_of(mb_, block);
        const int count = warp::count_bits(places);
        const auto pop_level = [&](uint32_t& rest) -> int { return block.levels[pop_highest(rest) * block.stride()]; };
        int ones = 0;
        for (uint32_t rest = places; rest != 0 && ones < 3 && std::abs(pop_level(rest)) == 1;) ++ones;
        code(coeff_token_codes[token_table(block)][ones][count]);
        if (count == 0) return;

        uint32_t rest = places;
        for (int i = 0; i < ones; ++i) sink_.bypass(pop_level(rest) < 0 ? 1 : 0, 1);
        int suffix_bits = count > 10 && ones < 3 ? 1 : 0;
        for (bool known_large = ones < 3; rest != 0; known_large = false) {
            const int level = pop_level(rest);
            write_level(signed_code_number(level) - (known_large ? 3 : 1), suffix_bits);
            suffix_bits = std::max(suffix_bits, 1);
            if (std::abs(level) > 3 << (suffix_bits - 1) && suffix_bits < 6) ++suffix_bits;
        }
        if (count < block_contexts[block.kind].count) write_zeros(block.kind, places, count);
    }

    WARP_FN void write_zeros(BlockKind kind, uint32_t places, int count) {
        int zeros = warp::bit_width(places) - count;
        code(kind == chroma_dc ? chroma_dc_total_zeros_codes[count - 1][zeros] : total_zeros_codes[count - 1][zeros]);
        for (int place = pop_highest(places); zeros > 0 && places != 0;) {
            const int next = pop_highest(places);
            code(run_before_codes[std::min(zeros, 7) - 1][place - next - 1]);
            zeros -= place - next - 1;
            place = next;
        }
    }

    Sink& sink_;
    const SliceSyntax& slice_;
    const Macroblock& mb_;
    CodedMacroblock own_;
    CodedMacroblock left_;
    CodedMacroblock top_;
};

}  // namespace warp264::h264
