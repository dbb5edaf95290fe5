#pragma once

namespace warp264::encoder {

// The pieces of work on a macroblock. Each says which comes next, and `begin` follows once the macroblock is stored.
// They are cut so that a step takes all macroblocks about as long. Rows that are filtered have that one step only.
enum class Step : int { begin, inferred, search, split, trial, intra, blocks_8x8, blocks_4x4, filter };
inline constexpr int step_count = 9;

}  // namespace warp264::encoder
