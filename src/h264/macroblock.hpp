// Everything that the stream says about one macroblock. The smallest partition is an 8x8 quadrant.
#pragma once
#include <cstdint>

#include "compute/warp.hpp"

namespace warp264::h264 {

enum class SliceType : uint8_t { p, b, i };  // in the order of slice_type

// In quarter samples.
struct alignas(4) Mv {
    int16_t x;
    int16_t y;

    friend constexpr bool operator==(Mv a, Mv b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); }
};

constexpr Mv make_mv(int x, int y) { return {static_cast<int16_t>(x), static_cast<int16_t>(y)}; }
constexpr Mv operator+(Mv a, Mv b) { return make_mv(a.x + b.x, a.y + b.y); }
constexpr Mv operator-(Mv a, Mv b) { return make_mv(a.x - b.x, a.y - b.y); }

// The bits of a quadrant's number (1 for right, 2 for lower) that tell partitions apart.
enum Shape : int { shape_16x16 = 0, shape_8x16 = 1, shape_16x8 = 2, shape_8x8 = 3 };

enum class MbType : uint8_t {
    inter_16x16 = shape_16x16,
    inter_8x16 = shape_8x16,
    inter_16x8 = shape_16x8,
    inter_8x8 = shape_8x8,
    direct,
    skip,
    unavailable,  // outside the picture
    intra_16x16,
    intra_blocks,  // I_NxN: 8x8 or 4x4 by the transform size
};

inline constexpr int unused_ref = -1;
inline constexpr int unavailable_ref = -2;
inline constexpr int intra_dc_mode = 2;

// By list and quadrant. The vector of an unused list is zero.
struct Motion {
    Mv mv[2][4];
    int8_t ref[2][4];
};

// Bits of Macroblock::coded, after those of the luma 4x4 blocks (4 * y + x; a quadrant's four go together under the
// 8x8 transform).
inline constexpr int coded_chroma_ac = 16;  // + 4 * plane + 2 * y + x
inline constexpr int coded_chroma_dc = 24;  // + plane
inline constexpr int coded_luma_dc = 26;

struct Macroblock {
    Motion motion;
    Mv mvd[2][4];            // zero where none is sent
    int8_t intra_modes[16];  // by 4 * y + x; DC unless the type is intra_blocks
    uint32_t coded;          // which blocks have a level that is not zero
    MbType type;
    uint8_t cbp;
    uint8_t qp;                // For deblocking: inherited if no residual is sent.
    bool row_has_set_qp;       // Has this or an earlier macroblock of the row sent a QP? If not, `qp` may be a guess.
    bool transform_8x8;        // False in an inter macroblock without luma residual.
    uint8_t direct_quadrants;  // All four for skip and direct.
    uint8_t mode_16x16;
    uint8_t chroma_mode;

    [[nodiscard]] constexpr bool is_intra() const { return type >= MbType::intra_16x16; }
    [[nodiscard]] constexpr bool is_available() const { return type != MbType::unavailable; }
    [[nodiscard]] constexpr bool has_partitions() const { return type <= MbType::inter_8x8; }
    [[nodiscard]] constexpr bool sends_qp() const { return cbp != 0 || type == MbType::intra_16x16; }
    [[nodiscard]] constexpr Shape shape() const { return static_cast<Shape>(type); }
};

// A macroblock without motion or residual. Its values make the context rules for neighbours need no special cases.
constexpr Macroblock blank_macroblock(MbType type) {
    Macroblock mb{};
    const bool outside = type == MbType::unavailable;
    mb.type = type;
    mb.cbp = outside ? 15 : 0;
    for (auto& list : mb.motion.ref)
        for (int8_t& ref : list) ref = outside ? unavailable_ref : unused_ref;
    for (int8_t& mode : mb.intra_modes) mode = outside ? -1 : intra_dc_mode;
    return mb;
}

WARP_TABLE Macroblock outside_macroblock = blank_macroblock(MbType::unavailable);
WARP_TABLE Macroblock empty_macroblock = blank_macroblock(MbType::intra_16x16);

// Quantised coefficients in scan order, block after block in coding order. DC levels that are coded as a block of
// their own (Intra 16x16 and chroma) stand in the first places of the 4x4 blocks, 16 apart.
struct alignas(16) LumaLevels {
    int16_t at[256];
};
struct alignas(16) ChromaLevels {
    int16_t at[128];
};
struct Levels {
    LumaLevels luma;
    ChromaLevels chroma;
};

// 4 * y + x of the luma 4x4 block with this place in coding order, and the reverse.
constexpr int raster_of(int block) { return (block & 9) | (block & 2) << 1 | (block & 4) >> 1; }
constexpr uint32_t quadrant_blocks(int quadrant) { return 0x33U << raster_of(4 * quadrant); }

// A macroblock between the neighbours that it is predicted from.
struct Neighbourhood {
    Macroblock at[2][3];  // The last is always outside: the macroblock to the right comes later.

    [[nodiscard]] constexpr const Macroblock& top() const { return at[0][1]; }
    [[nodiscard]] constexpr const Macroblock& top_right() const { return at[0][2]; }
    [[nodiscard]] constexpr const Macroblock& left() const { return at[1][0]; }
    [[nodiscard]] constexpr const Macroblock& current() const { return at[1][1]; }
    constexpr Macroblock& current() { return at[1][1]; }
};

}  // namespace warp264::h264
