// What bins are expected to cost, in 256ths of a bit. The real coder's state does not exist yet when modes are chosen.
#pragma once
#include <cstdint>

#include "h264/contexts.hpp"
#include "h264/macroblock.hpp"

namespace warp264::encoder {

struct BlockCosts {
    static constexpr int tabled_levels = 15;

    struct alignas(4) Place {
        int16_t as_last;  // all the flags of a block whose last level is here and whose other levels are zero
        int16_t as_more;  // what changes if a level is put here, before the last
    };
    Place places[64];
    // With the sign.
    struct alignas(4) Level {
        uint16_t own;
        uint16_t below;  // of the level that is one less
    };
    Level levels[h264::level_states][tabled_levels + 1];
    int16_t not_coded;  // the block's flag, when it has no levels
    int16_t coded;
};

struct BitCosts {
    uint16_t decisions[h264::context_count][2];
    BlockCosts blocks[h264::block_kinds];
};

// A Sink that adds up prices.
struct BinPricer {
    const BitCosts& costs;
    int bits_q8 = 0;

    WARP_FN void decision(int context, bool bin) { bits_q8 += costs.decisions[context][int(bin)]; }
    WARP_FN void bypass(uint32_t /*bits*/, int count) { bits_q8 += 256 * count; }
    WARP_FN void terminate(bool /*bin*/) {}
};

BitCosts expected_bit_costs(h264::SliceType type, int slice_qp);

}  // namespace warp264::encoder
