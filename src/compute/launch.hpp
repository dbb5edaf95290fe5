// Runs a kernel on either kind of device.
//
// A kernel is a struct of its arguments with `WARP_FN void operator()(int index) const`, called by one warp for each
// index. One that declares a `Scratch` type also gets an uninitialised one for each warp, in shared memory.
// Each kernel needs a line of WARP264_CUDA_KERNEL in a .cu file.
#pragma once
#include "compute/cpu_device.hpp"
#include "compute/device.hpp"
#include "compute/warp.hpp"

namespace warp264::compute {

template <class Kernel>
concept HasScratch = requires { typename Kernel::Scratch; };

// A kernel whose warps stay for long declares how many of them a multiprocessor must have room for.
template <class Kernel>
concept Resident = requires { Kernel::warps_per_processor; };

template <class Kernel>
void launch_on_cuda(Stream& stream, int warps, const Kernel& kernel);

template <class Kernel>
void launch(Stream& stream, int warps, const Kernel& kernel) {
    if (warps == 0) return;
#ifdef WARP264_WITH_CUDA
    if (stream.cuda_stream() != nullptr) return launch_on_cuda(stream, warps, kernel);
#endif
    constexpr int warps_worth_a_thread = 256;
    run_on_threads(stream, warps, Resident<Kernel> ? 1 : warps_worth_a_thread, [&](int first, int end) {
        for (int index = first; index < end; ++index) {
            if constexpr (HasScratch<Kernel>) {
                typename Kernel::Scratch scratch;
                kernel(index, scratch);
            } else {
                kernel(index);
            }
        }
    });
}

// For kernels that give each lane an item of its own.
constexpr int warps_for(int items) { return (items + warp::width - 1) / warp::width; }

}  // namespace warp264::compute
