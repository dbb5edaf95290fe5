// Clauses 9.3.1.1 and 9.3.4: CABAC's contexts and its arithmetic coder, in a form that lets a slice be coded in pieces.
#pragma once
#include <cstdint>
#include <vector>

#include "h264/bins.hpp"
#include "h264/cabac_tables.hpp"
#include "h264/macroblock.hpp"

namespace warp264::h264 {

// A context's state is 2 * pStateIdx + valMPS. These two are the surest of a zero and of a one. A bin moves all states
// the same way and keeps their order, so where it has brought these two together, it has brought all.
inline constexpr int surest_of_zero = 2 * 62;
inline constexpr int surest_of_one = 2 * 62 + 1;

// With cabac_init_idc 0: modes are chosen by its prices, after which the other two gain nothing.
WARP_FN int initial_state(SliceType type, int slice_qp, int context) {
    const int8_t* line = context_init[type == SliceType::i ? 0 : 1][context];
    const int state = std::min(std::max((line[0] * slice_qp >> 4) + line[1], 1), 126);
    return state <= 63 ? 2 * (63 - state) : 2 * (state - 64) + 1;
}

WARP_FN Bin resolve(int state, int bin) { return Bin(resolved + (state ^ bin)); }
WARP_FN bool is_unlikely(uint32_t bin) { return (bin & (bypass_run | 1)) == 1; }

inline constexpr int initial_range = 510;

// What a resolved decision or a bypass run does: the code value is shifted, and `offset` is added.
struct Narrowing {
    int range;
    int shift;
    int offset;
    int bin_count;
};

// Kernels keep a copy in shared memory.
struct alignas(16) CabacTables {
    uint8_t next_state[128][2];    // by state and bin
    uint32_t unlikely_ranges[64];  // All four are in one word, so that its load need not wait for the range.

    // Without branches, which would part the lanes.
    [[nodiscard]] WARP_FN Narrowing narrow(int range, uint32_t bin) const {
        const uint32_t if_decision = (bin >> 15) - 1;
        const int unlikely = int((unlikely_ranges[bin >> 1 & 63] & if_decision) >> (range >> 3 & 24) & 255);
        const int passed = is_unlikely(bin) ? range - unlikely : 0;
        const int kept = is_unlikely(bin) ? unlikely : range - unlikely;
        const int shift = 9 - warp::bit_width(uint32_t(kept));
        const int run = int(bin >> 8 & 15);
        return {kept << shift, shift + run, (passed << shift) + int(bin & 255 & ~if_decision) * range,
                run - int(if_decision)};
    }
};

WARP_TABLE CabacTables cabac_tables = [] {
    CabacTables tables{};
    for (int state = 0; state < 128; ++state) {
        const int index = state / 2;
        const int likely = state % 2;
        tables.next_state[state][likely] = 2 * std::min(index + 1, 62) + likely;
        tables.next_state[state][1 - likely] = 2 * state_after_lps[index] + (index == 0 ? 1 - likely : likely);
        for (int quarter = 0; quarter < 4; ++quarter)
            tables.unlikely_ranges[index] |= uint32_t{lps_range[index][quarter]} << 8 * quarter;
    }
    return tables;
}();

inline constexpr int piece_bins = 1024;

// What so many Bins or fewer add to the code value is a long number, whose digits still hold their carries.
struct PieceSummary {
    static constexpr int digit_bits = 32;
    static constexpr int low_bits = 10;  // of the standard's register, below the digits

    int uncoded;  // If the range at its start was not known, its words hold this many Bins, and nothing else is set.
    int last_range;
    int shift;
    int bin_count;
    uint64_t rest;  // after the last whole digit

    [[nodiscard]] constexpr int words() const { return uncoded > 0 ? (uncoded + 3) / 4 : shift / digit_bits; }
};

struct PieceCode {
    PieceSummary summary;
    uint64_t words[piece_bins * 8 / PieceSummary::digit_bits];
};
static_assert(sizeof(PieceCode::words) >= piece_bins * sizeof(Bin));

// For one lane.
class PieceCoder {
public:
    WARP_FN PieceCoder(const CabacTables& tables, int range, PieceCode& code)
        : tables_(tables), code_(code), range_(range) {}

    WARP_FN void add(uint32_t bin) {
        const Narrowing step = tables_.narrow(range_, bin);
        range_ = step.range;
        low_ = (low_ << step.shift) + step.offset;
        pending_ += step.shift;
        bin_count_ += step.bin_count;
        if (pending_ < PieceSummary::digit_bits) return;
        pending_ -= PieceSummary::digit_bits;
        code_.words[digits_++] = low_ >> (pending_ + PieceSummary::low_bits);
        low_ &= (uint64_t{1} << (pending_ + PieceSummary::low_bits)) - 1;
    }

    WARP_FN void finish() {
        code_.summary = {0, range_, PieceSummary::digit_bits * digits_ + pending_, bin_count_, low_};
    }

private:
    const CabacTables& tables_;
    PieceCode& code_;
    int range_;
    uint64_t low_ = 0;
    int pending_ = 0;
    int digits_ = 0;
    int bin_count_ = 0;
};

// The chance that a context in this state gives a one.
double probability_of_one(int state);

// What follows a slice's header, as a device leaves it.
struct SliceData {
    std::vector<PieceSummary> pieces;  // of CABAC; the last bin must end the slice
    std::vector<uint64_t> words;       // of those pieces
    std::vector<Bin> codes;            // of CAVLC
};

// Codes the pieces that are left, and appends the sum of all, with the trailing bits. Returns the number of bins,
// counting each of a bypass run.
size_t join_pieces(const SliceData& slice, std::vector<uint8_t>& bytes);

}  // namespace warp264::h264
