// Clause 9.3.4: CABAC's arithmetic coder, which is serial and runs on the host.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "h264/bins.hpp"
#include "h264/macroblock.hpp"

namespace warp264::h264 {

// 2 * pStateIdx + valMPS, by context.
using ContextStates = std::array<uint8_t, context_count>;

// With cabac_init_idc 0: modes are chosen by its prices, after which the other two gain nothing.
ContextStates initial_states(SliceType type, int slice_qp);

// The chance that a context in this state gives a one.
double probability_of_one(uint8_t state);

// Appends the slice data, with its trailing bits, for bins that end with the end of the slice.
// Returns the number of bins, counting each of a bypass run.
size_t encode_bins(std::span<const Bin> bins, ContextStates states, std::vector<uint8_t>& bytes);

}  // namespace warp264::h264
