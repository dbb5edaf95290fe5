#include "compute/launch.cuh"
#include "encoder/entropy/binarise_kernels.hpp"
#include "encoder/entropy/context_kernels.hpp"
#include "encoder/entropy/range_kernel.hpp"

WARP264_CUDA_KERNEL(encoder::CountBinsKernel);
WARP264_CUDA_KERNEL(encoder::PlaceBinsKernel);
WARP264_CUDA_KERNEL(encoder::WriteBinsKernel);
WARP264_CUDA_KERNEL(encoder::CountContextsKernel);
WARP264_CUDA_KERNEL(encoder::SumContextsKernel);
WARP264_CUDA_KERNEL(encoder::PlaceContextsKernel);
WARP264_CUDA_KERNEL(encoder::ResolveContextsKernel);
WARP264_CUDA_KERNEL(encoder::CodePiecesKernel);
