// The process's GPUs, whose memory and decoders are kept between calls.
#pragma once
#include "job/engine.hpp"

namespace warp264::python {

std::unique_ptr<compute::Device> lease_gpu(int index);

// As job::choose_engine, but frames on a GPU choose that one.
job::Engine lease_engine(const job::Options& options, std::optional<int> gpu_of_frames);

// As job::choose_engine, and the GPU keeps its decoders for later files.
job::Engine choose_engine_with_shelf(const job::Options& options);

// Returns how many bytes that was.
size_t free_idle_memory();

}  // namespace warp264::python
