#pragma once
#include <span>

#include "compute/arena.hpp"
#include "encoder/entropy/arithmetic_coder.hpp"
#include "encoder/entropy/binarise_kernels.hpp"
#include "encoder/schedule/task.hpp"

namespace warp264::encoder {

// Brings the slices of frames that have left the wavefront to the host.
class EntropyCoder {
public:
    EntropyCoder(compute::Device& device, compute::Arena& arena, const h264::Sequence& sequence,
                 bool with_reconstruction);

    void load_kernels();
    void code(std::span<TaskPointer> tasks);

private:
    void fetch_slices(std::span<TaskPointer> tasks, std::span<BinariseJob> jobs, const int* slice_ends);
    std::vector<h264::SliceData> fetch_codes(const h264::Bin* bins, std::span<const ArithmeticCoder::Slice> slices);
    void fetch_reconstruction(Task& task);

    h264::VideoFormat format_;
    h264::Grid grid_;
    int slices_;
    bool cabac_;
    bool with_reconstruction_;
    std::unique_ptr<compute::Stream> stream_;
    compute::Arena mapped_;
    compute::Reusable<BinariseJob> jobs_;
    compute::Reusable<int> slice_ends_;
    compute::Reusable<h264::Bin> bins_;
    compute::Reusable<h264::Bin> staging_;
    ArithmeticCoder coder_;
};

}  // namespace warp264::encoder
