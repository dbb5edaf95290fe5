// Bins as they are stored between binarisation and arithmetic coding.
#pragma once
#include <cstdint>

#include "h264/contexts.hpp"

namespace warp264::h264 {

// A decision is 2 * context + bin. Once its context's state is known, it is `resolved` + 2 * pStateIdx + whether it is
// the less probable symbol. Up to eight bypass bins, the first the highest, are `bypass_run` + 256 * count + bins.
using Bin = uint16_t;
inline constexpr Bin resolved = 0x4000;
inline constexpr Bin bypass_run = 0x8000;

// A Sink that passes each Bin to `put`.
template <class Put>
struct BinPacker {
    Put put;

    WARP_FN void decision(int context, bool bin) { put(Bin(2 * context + int(bin))); }
    WARP_FN void terminate(bool bin) { put(Bin(resolved + 2 * 63 + int(bin))); }  // a state that never changes
    WARP_FN void bypass(uint32_t bits, int count) {
        while (count > 0) {
            const int run = std::min(count, 8);
            count -= run;
            put(Bin(bypass_run + 256 * run + (bits >> count & ((1U << run) - 1))));
        }
    }
};

}  // namespace warp264::h264
