#include "compute/launch.cuh"
#include "picture/change_kernel.hpp"
#include "picture/fine_motion_kernel.hpp"
#include "picture/import_kernel.hpp"
#include "picture/temporal_filter_kernel.hpp"

WARP264_CUDA_KERNEL(picture::ImportKernel);
WARP264_CUDA_KERNEL(picture::ScanMotionKernel);
WARP264_CUDA_KERNEL(picture::CoarseMotionKernel);
WARP264_CUDA_KERNEL(picture::FineMotionKernel);
WARP264_CUDA_KERNEL(picture::TemporalFilterKernel);
WARP264_CUDA_KERNEL(picture::ChangeKernel);
