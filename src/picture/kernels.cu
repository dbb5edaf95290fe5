#include "compute/launch.cuh"
#include "picture/import_kernel.hpp"
#include "picture/motion_kernels.hpp"

WARP264_CUDA_KERNEL(picture::ImportKernel);
WARP264_CUDA_KERNEL(picture::CoarseMotionKernel);
WARP264_CUDA_KERNEL(picture::FineMotionKernel);
