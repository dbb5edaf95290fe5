// The CUDA side of launch.hpp.
#pragma once
#include "compute/cuda_check.hpp"
#include "compute/launch.hpp"

namespace warp264::compute {

inline constexpr int warps_per_block = 4;

template <class Kernel>
constexpr int blocks_per_processor() {
    if constexpr (Resident<Kernel>)
        return Kernel::warps_per_processor / warps_per_block;
    else
        return 8;  // At most 64 registers, so that blocks fit beside a resident kernel.
}

template <class Kernel>
__global__ void __launch_bounds__(warps_per_block* warp::width, blocks_per_processor<Kernel>())
    run_warps(const __grid_constant__ Kernel kernel, int warps) {
    // The shuffle tells the compiler that the value is uniform.
    const int place = __shfl_sync(warp::all_lanes, threadIdx.x / warp::width, 0);
    const int index = blockIdx.x * warps_per_block + place;
    if (index >= warps) return;
    if constexpr (HasScratch<Kernel>) {
        __shared__ typename Kernel::Scratch scratch[warps_per_block];
        kernel(index, scratch[place]);
    } else {
        kernel(index);
    }
}

template <class Kernel>
void launch_on_cuda(Stream& stream, int warps, const Kernel& kernel) {
    const int blocks = (warps + warps_per_block - 1) / warps_per_block;
    const auto queue = static_cast<cudaStream_t>(stream.cuda_stream());
    run_warps<<<blocks, warps_per_block * warp::width, 0, queue>>>(kernel, warps);
    check(cudaGetLastError(), "start a kernel");
}

}  // namespace warp264::compute

#define WARP264_CUDA_KERNEL(Kernel) \
    template void warp264::compute::launch_on_cuda(warp264::compute::Stream&, int, const warp264::Kernel&)
