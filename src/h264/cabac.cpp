#include "h264/cabac.hpp"

#include <array>
#include <cmath>
#include <span>

namespace warp264::h264 {
namespace {

static_assert(std::ranges::is_sorted(state_after_lps), "a bin keeps the order of the states");

// The sum of a slice's pieces. Carries wait in the upper halves of its words until the end.
class CodeValue {
public:
    explicit CodeValue(size_t likely_digits) { words_.reserve(likely_digits + 4); }

    void add(const PieceSummary& piece, const uint64_t* digits) {
        const int64_t start = bits_;
        bits_ += piece.shift;
        words_.resize((bits_ + low_bits) / digit_bits + 2);
        add_before(start + digit_bits, {digits, size_t(piece.words())});
        add_before(bits_, std::array{piece.rest >> low_bits});
        add_before(bits_ + low_bits, std::array{piece.rest % (1 << low_bits)});
    }

    // Clause 9.3.4.5: three more bits go out, of which the last is the stop bit.
    void finish(std::vector<uint8_t>& bytes) {
        const size_t start = bytes.size();
        bytes.resize(start + 4 * words_.size());
        uint8_t* const out = bytes.data() + start;
        uint64_t sum = 0;
        for (size_t word = words_.size() - 1; word > 0; --word, sum >>= digit_bits) {
            sum += words_[word];
            for (int byte = 0; byte < 4; ++byte) out[4 * word - 1 - byte] = static_cast<uint8_t>(sum >> 8 * byte);
        }
        const int64_t stop_bit = bits_ + 2;
        out[stop_bit / 8] |= 0x80 >> stop_bit % 8;
        bytes.resize(start + stop_bit / 8 + 1);
    }

private:
    static constexpr int64_t digit_bits = PieceSummary::digit_bits;
    static constexpr int low_bits = PieceSummary::low_bits;

    // `end` is the bit of the output after the lowest of the first digit.
    void add_before(int64_t end, std::span<const uint64_t> digits) {
        const int64_t shift = -end & (digit_bits - 1);
        const int64_t first = (end + digit_bits - 1) / digit_bits;
        uint64_t* const upper = words_.data() + std::max<int64_t>(first - 1, 0);
        uint64_t* const lower = words_.data() + first;
        for (size_t i = 0; i < digits.size(); ++i) upper[i] += digits[i] << shift >> digit_bits;
        for (size_t i = 0; i < digits.size(); ++i) lower[i] += static_cast<uint32_t>(digits[i] << shift);
    }

    std::vector<uint64_t> words_;  // The output starts with the second.
    int64_t bits_ = -1;            // The first bit is always zero, and is not sent.
};

}  // namespace

double probability_of_one(int state) {
    const double unlikely = 0.5 * std::pow(0.01875 / 0.5, (state >> 1) / 63.0);
    return state % 2 == 0 ? unlikely : 1 - unlikely;
}

size_t join_pieces(const SliceData& slice, std::vector<uint8_t>& bytes) {
    CodeValue value(slice.words.size() + slice.pieces.size());
    size_t bin_count = 0;
    int range = initial_range;
    const auto add = [&](const PieceSummary& piece, const uint64_t* digits) {
        value.add(piece, digits);
        bin_count += piece.bin_count;
        range = piece.last_range;
    };
    for (const uint64_t* words = slice.words.data(); const PieceSummary& piece : slice.pieces) {
        if (piece.uncoded > 0) {
            PieceCode code;
            PieceCoder coder(cabac_tables, range, code);
            for (const Bin bin : std::span(reinterpret_cast<const Bin*>(words), piece.uncoded)) coder.add(bin);
            coder.finish();
            add(code.summary, code.words);
        } else {
            add(piece, words);
        }
        words += piece.words();
    }
    value.finish(bytes);
    return bin_count;
}

}  // namespace warp264::h264
