// CUDA does not say which multiprocessors belong together, but it keeps the blocks of a cluster within one group.
#include <map>
#include <numeric>

#include "compute/arena.hpp"
#include "compute/cuda_check.hpp"
#include "compute/processor_groups.hpp"
#include "compute/warp.hpp"

namespace warp264::compute {
namespace {

constexpr int cluster_size = 4;
constexpr int blocks = 8192;

// Clusters that end at different times make way for new combinations.
__global__ void note_processors(int* processors) {
    if (threadIdx.x == 0) processors[blockIdx.x] = warp::processor();
    __nanosleep(blockIdx.x / cluster_size * 7 % 13 * 1000);
}

std::vector<int> sample_clusters(Device& device, Stream& stream) {
    const auto queue = static_cast<cudaStream_t>(stream.cuda_stream());
    int index = 0;
    int has_clusters = 0;
    check(cudaGetDevice(&index), "name the GPU");
    check(cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, index), "describe the GPU");
    if (has_clusters == 0) return {};
    const Buffer<int> noted(device, blocks);
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {cluster_size, 1, 1};
    const cudaLaunchConfig_t launch{blocks, 256, 0, queue, &cluster, 1};
    // A share of a GPU may be too small for clusters.
    if (cudaLaunchKernelEx(&launch, note_processors, noted.data()) != cudaSuccess) {
        cudaGetLastError();
        return {};
    }
    std::vector<int> processors(blocks);
    download(stream, noted.data(), processors);
    return processors;
}

}  // namespace

std::vector<std::vector<int>> find_processor_groups(Device& device, Stream& stream) {
    const std::vector<int> processors = sample_clusters(device, stream);
    std::vector<int> group_of(most_processors);
    std::iota(group_of.begin(), group_of.end(), 0);
    for (size_t block = 0; block < processors.size(); ++block) {
        const int own = group_of[processors[block]];
        const int leader = group_of[processors[block - block % cluster_size]];
        if (own != leader) std::ranges::replace(group_of, own, leader);
    }
    std::map<int, std::vector<int>> members;
    for (int processor = 0; processor < most_processors; ++processor) members[group_of[processor]].push_back(processor);
    std::vector<std::vector<int>> groups;
    for (auto& [name, group] : members)
        if (group.size() > 1) groups.push_back(std::move(group));
    return groups;
}

}  // namespace warp264::compute
