#include "compute/launch.cuh"
#include "encoder/schedule/wavefront_kernel.hpp"

WARP264_CUDA_RESIDENT_KERNEL(encoder::WavefrontKernel);
