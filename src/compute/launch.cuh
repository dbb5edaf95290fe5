// The CUDA side of launch.hpp.
#pragma once
#include <chrono>
#include <thread>
#include <tuple>

#include "compute/cuda_check.hpp"
#include "compute/launch.hpp"

namespace warp264::compute {

inline constexpr int warps_per_block = 4;

// The shuffle tells the compiler that the value is uniform.
WARP_FN int warp_in_block() { return __shfl_sync(warp::all_lanes, threadIdx.x / warp::width, 0); }

// Beside a resident kernel, four blocks fit with 48 registers, and three with 64.
template <class Kernel>
inline constexpr int registers_of = 48;
template <NamesRegisters Kernel>
inline constexpr int registers_of<Kernel> = Kernel::registers;

template <class Kernel>
__global__ void __maxnreg__(registers_of<Kernel>) run_warps(const __grid_constant__ Kernel kernel, int warps) {
    const int place = warp_in_block();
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

template <class Kernel>
void load_on_cuda(Stream& stream) {
    std::ignore = stream.cuda_stream();  // selects its GPU
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, run_warps<Kernel>), "load a kernel");
}

template <class Kernel>
__global__ void __maxnreg__(Kernel::registers) run_teams(const __grid_constant__ Kernel kernel) {
    extern __shared__ uint4 team_memory[];
    __shared__ typename Kernel::TeamScratch shared;
    const int place = warp_in_block();
    kernel(blockIdx.x * warp::team_size() + place, place,
           reinterpret_cast<typename Kernel::Scratch*>(team_memory)[place], shared);
}

template <class Kernel>
void run_teams_on_cuda(Stream& stream, Residency residency, const Kernel& kernel) {
    const auto queue = static_cast<cudaStream_t>(stream.cuda_stream());
    const auto attribute = [](cudaDeviceAttr which) {
        int device = 0;
        int value = 0;
        check(cudaGetDevice(&device), "name the GPU");
        check(cudaDeviceGetAttribute(&value, which, device), "describe the GPU");
        return value;
    };
    constexpr int left_for_others = 12 << 10;
    constexpr int scratch = sizeof(typename Kernel::Scratch);
    const int room = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - left_for_others;
    const int warps = std::min(residency.warps_per_team, room / scratch);
    check(cudaFuncSetAttribute(run_teams<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, warps * scratch),
          "reserve shared memory");
    // Left to itself the driver may set aside just enough shared memory for these, and then no other block can start.
    const int wanted = warps * scratch + left_for_others;
    const int percent = std::min(100 * wanted / attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) + 1, 100);
    check(cudaFuncSetAttribute(run_teams<Kernel>, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
          "reserve shared memory");
    run_teams<<<residency.teams, warps * warp::width, warps * scratch, queue>>>(kernel);
    check(cudaGetLastError(), "start a kernel");
    // An event behind the kernel would hold up every stream that shares this one's hardware queue.
    cudaError_t status = cudaSuccess;
    // The longer it has run, the less a late look costs.
    for (int polls = 0; (status = cudaStreamQuery(queue)) == cudaErrorNotReady; polls = std::min(polls + 1, 1200))
        std::this_thread::sleep_for(std::chrono::microseconds(std::max(150, polls / 2)));
    check(status, "finish its work");
}

}  // namespace warp264::compute

#define WARP264_CUDA_KERNEL(Kernel)                                                           \
    template void warp264::compute::load_on_cuda<warp264::Kernel>(warp264::compute::Stream&); \
    template void warp264::compute::launch_on_cuda(warp264::compute::Stream&, int, const warp264::Kernel&)

#define WARP264_CUDA_RESIDENT_KERNEL(Kernel)                                                                  \
    template void warp264::compute::run_teams_on_cuda(warp264::compute::Stream&, warp264::compute::Residency, \
                                                      const warp264::Kernel&)
