#pragma once
#include <span>
#include <vector>

#include "compute/arena.hpp"
#include "encoder/entropy/context_kernels.hpp"

namespace warp264::encoder {

// Codes whole slices of CABAC's bins on a device.
class ArithmeticCoder {
public:
    struct Slice {
        int end;  // among the bins; it starts where the one before ends
        h264::SliceType type;
        int qp;
    };

    ArithmeticCoder(compute::Arena& on_device, compute::Arena& mapped);

    static void load_kernels(compute::Stream& stream);

    // The bins are used up.
    std::vector<h264::SliceData> code(compute::Stream& stream, h264::Bin* bins, std::span<const Slice> slices);

private:
    compute::Reusable<Piece> pieces_;
    compute::Reusable<ContextCounts> counts_;
    compute::Reusable<int> sorted_;
    compute::Reusable<int> first_pieces_;
    compute::Reusable<h264::PieceCode> codes_;
};

}  // namespace warp264::encoder
