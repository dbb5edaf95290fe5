#pragma once
#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace warp264::compute {

inline void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Otherwise the next launch reports this failure as its own.
    throw std::runtime_error(std::string("CUDA cannot ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace warp264::compute
