#include "h264/cabac.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "h264/cabac_tables.hpp"

namespace warp264::h264 {
namespace {

// By state and bin.
constexpr auto next_state = [] {
    std::array<std::array<uint8_t, 2>, 128> next{};
    for (int state = 0; state < 128; ++state) {
        const int index = state / 2;
        const int likely = state % 2;
        next[state][likely] = 2 * std::min(index + 1, 62) + likely;
        next[state][1 - likely] = 2 * state_after_lps[index] + (index == 0 ? 1 - likely : likely);
    }
    return next;
}();

// A state's four ranges in one word, so that the load need not wait for the current range.
constexpr auto lps_ranges = [] {
    std::array<uint32_t, 128> ranges{};
    for (int state = 0; state < 128; ++state)
        for (int quarter = 0; quarter < 4; ++quarter)
            ranges[state] |= uint32_t{lps_range[state / 2][quarter]} << 8 * quarter;
    return ranges;
}();

// `low` keeps its ten bits of the standard under `pending` more that are settled but for a carry.
class ArithmeticCoder {
public:
    explicit ArithmeticCoder(uint8_t* out) : out_(out) {}

    void decision(uint8_t& state, int bin) {
        const uint32_t before = state;
        const uint32_t lps = lps_ranges[before] >> (range_ >> 3 & 24) & 255;
        const uint32_t mps = range_ - lps;
        const uint32_t unlikely = -((before ^ bin) & 1);  // as a mask: this branch could not be predicted
        state = next_state[before][bin];
        low_ += mps & unlikely;
        range_ = mps ^ ((mps ^ lps) & unlikely);
        renormalise();
    }

    void bypass(uint32_t bits, int count) {
        low_ = (low_ << count) + bits * range_;
        advance(count);
    }

    void go_on() {
        range_ -= 2;
        renormalise();
    }

    // Codes the end of the slice, whose last bit is the stop bit, and returns the end of the output.
    uint8_t* finish() {
        low_ = ((low_ + range_ - 2) | 1) << 10;
        pending_ += 10;
        low_ <<= -pending_ & 7;
        pending_ += -pending_ & 7;
        emit(pending_ / 8);
        return out_;
    }

private:
    void renormalise() {
        const int shift = std::countl_zero(range_) - 23;
        range_ <<= shift;
        low_ <<= shift;
        advance(shift);
    }

    void advance(int bits) {
        pending_ += bits;
        if (pending_ >= 32) emit(4);
    }

    void emit(int bytes) {
        pending_ -= 8 * bytes;
        const uint64_t settled = low_ >> (pending_ + 10);
        low_ -= settled << (pending_ + 10);
        if (settled >> 8 * bytes != 0)
            for (uint8_t* byte = out_ - 1; ++*byte == 0;) --byte;
        for (int byte = bytes - 1; byte >= 0; --byte) *out_++ = static_cast<uint8_t>(settled >> 8 * byte);
    }

    uint8_t* out_;
    uint64_t low_ = 0;
    uint32_t range_ = 510;
    int pending_ = -1;  // The first bit is always zero, and is not sent.
};

}  // namespace

ContextStates initial_states(SliceType type, int slice_qp) {
    ContextStates states{};
    for (int context = 0; context < context_count; ++context) {
        const auto [slope, offset] = context_init[type == SliceType::i ? 0 : 1][context];
        const int state = std::clamp((slope * slice_qp >> 4) + offset, 1, 126);
        states[context] = state <= 63 ? 2 * (63 - state) : 2 * (state - 64) + 1;
    }
    return states;
}

double probability_of_one(uint8_t state) {
    const double unlikely = 0.5 * std::pow(0.01875 / 0.5, (state >> 1) / 63.0);
    return state % 2 == 0 ? unlikely : 1 - unlikely;
}

size_t encode_bins(std::span<const Bin> bins, ContextStates states, std::vector<uint8_t>& bytes) {
    const size_t start = bytes.size();
    constexpr size_t closing_bytes = 8;
    bytes.resize(start + bins.size() + closing_bytes);  // No Bin gives more than eight bits.
    ArithmeticCoder coder(bytes.data() + start);
    size_t count = bins.size();
    for (const Bin bin : bins.first(bins.size() - 1)) {
        if (bin >= bypass_run) {
            coder.bypass(bin & 255, bin >> 8 & 15);
            count += (bin >> 8 & 15) - 1;
        } else if (bin == 2 * context::terminate) {
            coder.go_on();
        } else {
            coder.decision(states[bin / 2], bin % 2);
        }
    }
    bytes.resize(coder.finish() - bytes.data());
    return count;
}

}  // namespace warp264::h264
