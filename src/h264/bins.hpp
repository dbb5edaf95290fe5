// Bins as they are stored between binarisation and arithmetic coding.
#pragma once
#include <cstdint>

#include "h264/contexts.hpp"

namespace warp264::h264 {

// 2 * context + bin, or `bypass_run` + 256 * count + up to eight bypass bins, the first the highest.
using Bin = uint16_t;
inline constexpr Bin bypass_run = 0x8000;

// A Sink that passes each Bin to `put`.
template <class Put>
struct BinPacker {
    Put put;

    WARP_FN void decision(int context, bool bin) { put(Bin(2 * context + int(bin))); }
    WARP_FN void terminate(bool bin) { decision(context::terminate, bin); }
    WARP_FN void bypass(uint32_t bits, int count) {
        while (count > 0) {
            const int run = std::min(count, 8);
            count -= run;
            put(Bin(bypass_run + 256 * run + (bits >> count & ((1U << run) - 1))));
        }
    }
};

}  // namespace warp264::h264
