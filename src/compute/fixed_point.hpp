// Logarithms and powers in integers, which every device rounds alike. A name that ends in _q8 counts 256ths.
#pragma once
#include "compute/warp.hpp"

namespace warp264::warp {

// Within 0.01, for values from 1.
WARP_FN int log2_q8(uint32_t value) {
    const int exponent = bit_width(value) - 1;
    const int fraction = int(value << (31 - exponent) >> 23 & 255);
    return 256 * exponent + fraction + (89 * fraction * (256 - fraction) >> 16);
}

// 2 to the power of exponent_q8 / 256, within 0.5% before it is rounded, for powers from 0 to 30.
WARP_FN int exp2(int exponent_q8) {
    const int fraction = exponent_q8 & 255;
    const int64_t mantissa = 65536 + 256 * fraction - (88 * fraction * (256 - fraction) >> 8);
    return int(((mantissa << (exponent_q8 >> 8)) + 32768) >> 16);
}

// Divides numbers from 0 to INT32_MAX exactly, in a tenth of the instructions that a GPU's division takes.
class Divisor {
public:
    constexpr explicit Divisor(int divisor)
        : shift_(31 + std::bit_width(uint32_t(divisor - 1))), factor_(((uint64_t{1} << shift_) - 1) / divisor + 1) {}

    friend constexpr int operator/(int number, Divisor by) {
        return int(uint64_t{uint32_t(number)} * by.factor_ >> by.shift_);
    }

private:
    uint32_t shift_;
    uint32_t factor_;
};

// Within 1% before it is rounded.
WARP_FN int square_root(uint32_t value) { return value == 0 ? 0 : exp2(log2_q8(value) / 2); }

}  // namespace warp264::warp
