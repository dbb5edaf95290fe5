// Clause 9.3.3.1: the numbers of CABAC's contexts.
#pragma once
#include "h264/tables.hpp"

namespace warp264::h264 {

inline constexpr int context_count = 460;

namespace context {
inline constexpr int mb_type_i = 3;
inline constexpr int skip_p = 11;
inline constexpr int mb_type_p = 14;
inline constexpr int intra_in_p = 17;
inline constexpr int sub_type_p = 21;
inline constexpr int skip_b = 24;
inline constexpr int mb_type_b = 27;
inline constexpr int intra_in_b = 32;
inline constexpr int sub_type_b = 36;
inline constexpr int mvd_x = 40;
inline constexpr int mvd_y = 47;
inline constexpr int ref_idx = 54;
inline constexpr int qp_delta = 60;
inline constexpr int chroma_mode = 64;
inline constexpr int intra_mode_predicted = 68;
inline constexpr int intra_mode = 69;
inline constexpr int cbp_luma = 73;
inline constexpr int cbp_chroma = 77;
inline constexpr int transform_size = 399;
}  // namespace context

// ctxBlockCat
enum BlockKind : int { luma_dc, luma_ac, luma_4x4, chroma_dc, chroma_ac, luma_8x8, block_kinds };

struct BlockContexts {
    int16_t coded, significant, last, level;
    int16_t count;  // of coefficients
};

WARP_TABLE BlockContexts block_contexts[block_kinds] = {{85, 105, 166, 227, 16},  {89, 120, 181, 237, 15},
                                                        {93, 134, 195, 247, 16},  {97, 149, 210, 257, 4},
                                                        {101, 152, 213, 266, 15}, {0, 402, 417, 426, 64}};

WARP_FN int significant_context(BlockKind kind, int place) {
    return block_contexts[kind].significant + (kind == luma_8x8 ? significant_increment_8x8[place] : place);
}

WARP_FN int last_context(BlockKind kind, int place) {
    return block_contexts[kind].last + (kind == luma_8x8 ? last_increment_8x8[place] : place);
}

// What the levels coded so far in a block mean for the next: states 0 to 3 count ones, and 4 to 7 larger levels.
inline constexpr int level_states = 8;
constexpr int next_level_state(int state, int level) {
    const uint32_t by_state = level > 1 ? 0x77654444 : level == 1 ? 0x76543321 : 0x76543210;
    return int(by_state >> 4 * state & 7);
}
constexpr int first_level_increment(int state) { return state < 4 ? state + 1 : 0; }
constexpr int later_level_increment(BlockKind kind, int state) {
    return 5 + std::min(std::max(state - 3, 0), kind == chroma_dc ? 3 : 4);
}

}  // namespace warp264::h264
