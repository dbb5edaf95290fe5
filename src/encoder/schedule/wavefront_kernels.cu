#include "compute/launch.cuh"
#include "encoder/schedule/binarise_kernels.hpp"
#include "encoder/schedule/wavefront_kernel.hpp"

WARP264_CUDA_RESIDENT_KERNEL(encoder::WavefrontKernel);
WARP264_CUDA_KERNEL(encoder::CountBinsKernel);
WARP264_CUDA_KERNEL(encoder::PlaceBinsKernel);
WARP264_CUDA_KERNEL(encoder::WriteBinsKernel);
