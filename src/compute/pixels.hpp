// Eight pixels packed in a register pair, and the primitives on them that have a body for each kind of device.
#pragma once
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "compute/warp.hpp"

#if !defined(__CUDACC__) && defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace warp264::warp {

// The leftmost pixel is the lowest byte.
using Row = uint64_t;

// A 16x16 block across a warp: lane 8 * quadrant + y holds row y of that 8x8 quadrant.
using Block = Lanes<Row>;
WARP_FN int block_x(int lane) { return lane & 8; }
WARP_FN int block_y(int lane) { return (lane >> 1 & 8) + (lane & 7); }

WARP_FN int pixel(Row row, int x) { return int(uint32_t(row >> (x & 4) * 8) >> (x & 3) * 8 & 255); }
WARP_FN int clip_pixel(int value) { return std::min(std::max(value, 0), 255); }
WARP_FN Row join(uint32_t left, uint32_t right) { return left | Row(right) << 32; }
WARP_FN Row repeat(int value) { return join(uint32_t(value) * 0x01010101U, uint32_t(value) * 0x01010101U); }

// Packs value(0) to value(3), each from 0 to 255.
template <class Value>
WARP_FN uint32_t make_word(Value value) {
    return uint32_t(value(0)) | uint32_t(value(1)) << 8 | uint32_t(value(2)) << 16 | uint32_t(value(3)) << 24;
}

template <class Value>
WARP_FN Row make_row(Value value) {
    return join(make_word(value), make_word([&](int x) { return value(x + 4); }));
}

// Aligned memory seen as another type. The build turns strict aliasing off for this.
template <class T, class Item>
WARP_FN auto& as(Item* address) {
    return *reinterpret_cast<std::conditional_t<std::is_const_v<Item>, const T, T>*>(address);
}

// Applies an operation on four pixels to both halves of two rows.
template <class Operation>
WARP_FN Row by_words(Row a, Row b, Operation operation) {
    return join(operation(uint32_t(a), uint32_t(b)), operation(uint32_t(a >> 32), uint32_t(b >> 32)));
}

inline constexpr uint32_t even_bytes = 0x00ff00ff;

// (a * (64 - weight) + b * weight + 32) >> 6, for weights from 0 to 64.
WARP_FN uint32_t blend_word(uint32_t a, uint32_t b, int weight) {
    const auto pair = [&](uint32_t first, uint32_t second) {
        return ((first & even_bytes) * (64 - weight) + (second & even_bytes) * weight + 0x00200020) >> 6 & even_bytes;
    };
    return pair(a, b) | pair(a >> 8, b >> 8) << 8;
}

WARP_FN Row blend(Row a, Row b, int weight) {
    return by_words(a, b, [&](uint32_t first, uint32_t second) { return blend_word(first, second, weight); });
}

// Four pixels at (fx, fy) eighths from the first four of `upper`, towards the right and towards `lower`.
WARP_FN uint32_t bilinear_word(Row upper, Row lower, int fx, int fy) {
    const auto column = [&](int x) {
        return (uint32_t(upper >> 8 * x) & even_bytes) * (8 - fy) + (uint32_t(lower >> 8 * x) & even_bytes) * fy;
    };
    const auto pair = [&](uint32_t left, uint32_t right) {
        return (left * (8 - fx) + right * fx + 0x00200020) >> 6 & even_bytes;
    };
    return pair(column(0), column(1)) | pair(column(1), column(2)) << 8;
}

// Memory read by `load_unaligned` needs this many bytes after its last pixel.
inline constexpr int load_slack = 16;

// For `rearrange`, where digit x says which pixel comes to place x.
inline constexpr uint32_t in_order = 0x76543210;

// Pixels 0 to 7, and 1 to 8.
struct RowPair {
    Row first;
    Row second;
};

#ifdef __CUDACC__

// The aligned words that hold nine pixels. Each load of a warp visits as many cache lines as it has rows, so two wide
// ones beat three narrow ones. Loads overlap only if all are written before the first use.
struct PendingRow {
    uint2 left;
    uint2 right;
    uint32_t offset;

    [[nodiscard]] WARP_FN RowPair nine() const {
        const bool is_late = (offset & 4) != 0;
        const uint32_t low = is_late ? left.y : left.x, middle = is_late ? right.x : left.y,
                       high = is_late ? right.y : right.x;
        const uint32_t shift = offset % 4 * 8;
        return {join(__funnelshift_r(low, middle, 8 * offset), __funnelshift_r(middle, high, 8 * offset)),
                join(__funnelshift_rc(low, middle, shift + 8), __funnelshift_rc(middle, high, shift + 8))};
    }
    [[nodiscard]] WARP_FN Row eight() const { return nine().first; }
};

// From pixel x % 8 of `word`, which goes on `stride` words later.
WARP_FN PendingRow start_loading(const Row* word, int stride, int x) {
    return {__ldca(&as<uint2>(word)), __ldca(&as<uint2>(word + stride)), uint32_t(x)};
}

// Eight of the pixels of two rows, from pixel x % 8 of the first.
WARP_FN Row row_within(Row first, Row second, int x) {
    return PendingRow{std::bit_cast<uint2>(first), std::bit_cast<uint2>(second), uint32_t(x)}.eight();
}

// It touches no aligned word without a pixel that is wanted.
WARP_FN Row load_unaligned(const uint8_t* pixels) {
    const uint32_t offset = reinterpret_cast<uintptr_t>(pixels) % 8;
    const auto* words = reinterpret_cast<const uint2*>(pixels - offset);
    return PendingRow{words[0], words[offset != 0 ? 1 : 0], offset}.eight();
}

WARP_FN Row rearrange(Row row, uint32_t order) {
    return join(__byte_perm(uint32_t(row), row >> 32, order), __byte_perm(uint32_t(row), row >> 32, order >> 16));
}

// Rounds up.
WARP_FN Row average(Row a, Row b) {
    return by_words(a, b, [](uint32_t x, uint32_t y) { return (x | y) - (((x ^ y) & 0xfefefefe) >> 1); });
}

WARP_FN int sad(Row a, Row b) { return __vsadu4(uint32_t(a), uint32_t(b)) + __vsadu4(a >> 32, b >> 32); }

WARP_FN int ssd(Row a, Row b) {
    const uint32_t left = __vabsdiffu4(uint32_t(a), uint32_t(b)), right = __vabsdiffu4(a >> 32, b >> 32);
    return __dp4a(left, left, __dp4a(right, right, 0U));
}

// Measures blocks against one. The 2-D Hadamard transform of a 4x4 block is a 16x16 matrix, which a tensor core applies
// exactly, adding the negated coefficients of the target.
class SatdTarget {
public:
    WARP_FN explicit SatdTarget(const Block& target) {
        const int lane = this_lane();
        signs_[0] =
            0x01010101 ^ (lane & 4 ? 0xfe00fe00 : 0) ^ (lane & 8 ? 0xfefe0000 : 0) ^ ((lane & 17) == 17 ? negate : 0);
        signs_[1] = (lane & 2) != 0 ? signs_[0] ^ negate : signs_[0];
        WARP_UNROLLED
        for (int half = 0; half < 2; ++half) negated_[half] = transform(target, signs_[half] ^ negate, {});
    }

    // The absolute coefficients of the difference. Only the sum over each four lanes, an 8x4 area, is defined.
    [[nodiscard]] WARP_FN Lanes<int> shares(const Block& block) const {
        int total = 0;
        WARP_UNROLLED
        for (int half = 0; half < 2; ++half) {
            const int4 c = transform(block, signs_[half], negated_[half]);
            total = __sad(c.w, 0, __sad(c.z, 0, __sad(c.y, 0, __sad(c.x, 0, total))));
        }
        return {total};
    }

private:
    static constexpr uint32_t negate = 0xfefefefe;

    WARP_FN static int4 transform(const Block& block, uint32_t signs, int4 added) {
        int4 c;
        asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%7,%8,%9,%10};"
                     : "=r"(c.x), "=r"(c.y), "=r"(c.z), "=r"(c.w)
                     : "r"(uint32_t(block.value)), "r"(uint32_t(block.value >> 32)), "r"(signs), "r"(added.x),
                       "r"(added.y), "r"(added.z), "r"(added.w));
        return c;
    }

    uint32_t signs_[2];
    int4 negated_[2];
};

WARP_FN Lanes<int> satd_shares(const Block& a, const Block& b) { return SatdTarget(a).shares(b); }

#else

WARP_FN Row load_unaligned(const uint8_t* pixels) {
    Row row = 0;
    std::memcpy(&row, pixels, sizeof row);
    return row;
}

WARP_FN Row row_within(Row first, Row second, int x) {
    return first >> (x & 7) * 8 | second << 1 << (63 - (x & 7) * 8);
}

struct PendingRow {
    unsigned __int128 pixels;

    [[nodiscard]] WARP_FN RowPair nine() const { return {Row(pixels), Row(pixels >> 8)}; }
    [[nodiscard]] WARP_FN Row eight() const { return Row(pixels); }
};

// Of the second word, pixels that are not wanted may still be written by another thread.
WARP_FN PendingRow start_loading(const Row* word, int stride, int x) {
    return {(static_cast<unsigned __int128>(word[stride]) << 64 | *word) >> (x & 7) * 8};
}

WARP_FN Row rearrange(Row row, uint32_t order) {
    if (order == in_order) return row;
    return make_row([&](int x) { return pixel(row, int(order >> 4 * x & 7)); });
}

WARP_FN Row average(Row a, Row b) { return (a | b) - (((a ^ b) & 0xfefefefefefefefe) >> 1); }

using Bytes8 = uint8_t __attribute__((vector_size(8)));
using Shorts8 = int16_t __attribute__((vector_size(16)));
using Ints4 = int32_t __attribute__((vector_size(16)));

#ifdef __SSE2__
WARP_FN Shorts8 widen(Row row) { return Shorts8(_mm_unpacklo_epi8(_mm_cvtsi64_si128(int64_t(row)), __m128i{})); }
WARP_FN Ints4 multiply_pairs(Shorts8 a, Shorts8 b) { return Ints4(_mm_madd_epi16(__m128i(a), __m128i(b))); }
WARP_FN int sad(Row a, Row b) {
    return _mm_cvtsi128_si32(_mm_sad_epu8(_mm_cvtsi64_si128(int64_t(a)), _mm_cvtsi64_si128(int64_t(b))));
}
#else
WARP_FN Shorts8 widen(Row row) { return __builtin_convertvector(std::bit_cast<Bytes8>(row), Shorts8); }
WARP_FN Ints4 multiply_pairs(Shorts8 a, Shorts8 b) {
    Ints4 sums{};
    for (int i = 0; i < 8; ++i) sums[i / 2] += a[i] * b[i];
    return sums;
}
WARP_FN int sad(Row a, Row b) {
    int total = 0;
    for (int x = 0; x < 8; ++x) total += std::abs(pixel(a, x) - pixel(b, x));
    return total;
}
#endif

WARP_FN int ssd(Row a, Row b) {
    const Shorts8 difference = widen(a) - widen(b);
    const Ints4 squares = multiply_pairs(difference, difference);
    return squares[0] + squares[1] + squares[2] + squares[3];
}

WARP_FN Lanes<int> satd_shares(const Block& a, const Block& b) {
    Lanes<int> shares;
    for (int first = 0; first < width; first += 4) {
        Shorts8 d[4];
        for (int y = 0; y < 4; ++y) d[y] = widen(a.value[first + y]) - widen(b.value[first + y]);
        const Shorts8 upper[] = {d[0] + d[1], d[0] - d[1]};
        const Shorts8 lower[] = {d[2] + d[3], d[2] - d[3]};
        Shorts8 total{};
        for (Shorts8 v : {upper[0] + lower[0], upper[0] - lower[0], upper[1] + lower[1], upper[1] - lower[1]}) {
            v = v * Shorts8{1, -1, 1, -1, 1, -1, 1, -1} + __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
            v = v < 0 ? -v : v;
            // The last butterfly is not needed: |x + y| + |x - y| = 2 max(|x|, |y|).
            const Shorts8 partner = __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
            total += v > partner ? v : partner;
        }
        const Ints4 sums = multiply_pairs(total, Shorts8{} + 1);
        std::memcpy(&shares.value[first], &sums, sizeof sums);
    }
    return shares;
}

class SatdTarget {
public:
    explicit SatdTarget(const Block& target) : target_(target) {}

    [[nodiscard]] WARP_FN Lanes<int> shares(const Block& block) const { return satd_shares(target_, block); }

private:
    Block target_;
};

#endif

WARP_FN Row average_down(Row a, Row b) {
    return by_words(a, b, [](uint32_t x, uint32_t y) { return (x & y) + (((x ^ y) & 0xfefefefe) >> 1); });
}

// SATD is not normalised: a flat difference of one costs 16 in each 4x4 block.
WARP_FN int satd(const Block& a, const Block& b) { return sum(satd_shares(a, b)); }
WARP_FN Lanes<int> quadrant_satd(const SatdTarget& a, const Block& b) { return group_sum<8>(a.shares(b)); }
WARP_FN Lanes<int> quadrant_satd(const Block& a, const Block& b) { return group_sum<8>(satd_shares(a, b)); }

// Each aligned group of `lanes` rows, filled with its mean.
template <int lanes>
WARP_FN Block means(const Block& block) {
    const auto sums = group_sum<lanes>(map([&](Lane lane) { return sad(block[lane], 0); }));
    return map([&](Lane lane) { return repeat((sums[lane] + 4 * lanes) / (8 * lanes)); });
}

WARP_FN Lanes<int> row_ssd(const Block& a, const Block& b) {
    return map([&](Lane lane) { return ssd(a[lane], b[lane]); });
}

}  // namespace warp264::warp
