// CABAC is serial, but it forgets: after some hundred bins, neither a context's state nor the coder's range is likely
// to depend on what it was before them. So a lane can find out how a piece of a slice starts from the bins just before
// it. Where it cannot, the piece waits for the one before. Either way the bytes are those of a serial coder.
#pragma once
#include "compute/pixels.hpp"
#include "h264/cabac.hpp"

namespace warp264::encoder {

inline constexpr int piece_alignment = 4;

struct Piece {
    int first, end;  // among the bins of all slices; aligned but for the ends of its own
    int slice;
    int first_piece, end_piece;  // of that slice
    h264::SliceType type;
    int slice_qp;
};

inline constexpr int unknown_start = -1;

// For one lane, which reads aligned groups of items, one group ahead. It visits `filler` for those beyond the ends.
template <class T, class Visit>
WARP_FN void visit_items(const T* items, int first, int end, int filler, Visit visit) {
    struct alignas(piece_alignment * sizeof(T)) Group {
        T at[piece_alignment];
    };
    const auto group_at = [&](int index) { return warp::as<Group>(items + (index & -piece_alignment)); };
    Group next = group_at(first);
    WARP_ROLLED
    for (int start = first & -piece_alignment; start < end; start += piece_alignment) {
        const Group group = next;
        next = group_at(std::min(start + piece_alignment, end - 1));
        WARP_UNROLLED
        for (int i = 0; i < piece_alignment; ++i)
            visit(uint32_t(start + i - first) < uint32_t(end - first) ? int(group.at[i]) : filler);
    }
}

}  // namespace warp264::encoder
