// Runs a kernel on either kind of device.
//
// A kernel is a struct of its arguments with `WARP_FN void operator()(int index) const`, called by one warp for each
// index. One that declares a `Scratch` type also gets an uninitialised one for each warp, in shared memory.
// Each kernel needs a line of WARP264_CUDA_KERNEL or WARP264_CUDA_RESIDENT_KERNEL in a .cu file.
#pragma once
#include "compute/cpu_device.hpp"
#include "compute/device.hpp"
#include "compute/warp.hpp"

namespace warp264::compute {

template <class Kernel>
concept HasScratch = requires {
    typename Kernel::Scratch;
};

// The most that a lane may use.
template <class Kernel>
concept NamesRegisters = requires {
    Kernel::registers;
};

// A resident kernel stays for long, in teams whose warps can wait for each other. On the CPU a team is one thread.
// Each warp gets its number through all teams and its place in its own, whose warps share an uninitialised
// `TeamScratch`.
template <class Kernel>
concept Resident = NamesRegisters<Kernel> && requires {
    typename Kernel::TeamScratch;
};

struct Residency {
    int teams;           // one for each processor
    int warps_per_team;  // Fewer are used where shared memory is short.
};

template <class Kernel>
void launch_on_cuda(Stream& stream, int warps, const Kernel& kernel);

template <class Kernel>
void load_on_cuda(Stream& stream);

template <class Kernel>
void run_teams_on_cuda(Stream& stream, Residency residency, const Kernel& kernel);

template <class Kernel>
void run_on_cpu(Stream& stream, int warps, int warps_worth_a_thread, const Kernel& kernel) {
    run_on_threads(stream, warps, warps_worth_a_thread, [&](int first, int end) {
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

template <class Kernel>
void launch(Stream& stream, int warps, const Kernel& kernel) {
    if (warps == 0) return;
#ifdef WARP264_WITH_CUDA
    if (stream.cuda_stream() != nullptr) return launch_on_cuda(stream, warps, kernel);
#endif
    run_on_cpu(stream, warps, 256, kernel);
}

// CUDA loads a kernel when it is first needed, and waits for that until no other runs.
template <class... Kernels>
void load([[maybe_unused]] Stream& stream) {
#ifdef WARP264_WITH_CUDA
    if (stream.cuda_stream() != nullptr) (load_on_cuda<Kernels>(stream), ...);
#endif
}

// Returns when the kernel has ended.
template <Resident Kernel>
void run_resident(Stream& stream, Residency residency, const Kernel& kernel) {
#ifdef WARP264_WITH_CUDA
    if (stream.cuda_stream() != nullptr) return run_teams_on_cuda(stream, residency, kernel);
#endif
    run_on_threads(stream, residency.teams, 1, [&](int index, int /*end*/) {
        typename Kernel::Scratch scratch;
        typename Kernel::TeamScratch shared;
        kernel(index, 0, scratch, shared);
    });
}

// For kernels that give each lane an item of its own.
constexpr int warps_for(int items) { return (items + warp::width - 1) / warp::width; }

}  // namespace warp264::compute
