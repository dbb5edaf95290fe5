#include "devices.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "compute/pooling_device.hpp"
#include "job/option_table.hpp"
#include "media/decoder_shelf.hpp"

namespace warp264::python {
namespace {

struct Pools {
    std::mutex mutex;
    std::map<int, compute::DevicePool> by_gpu;
    std::map<int, media::DecoderShelf> shelves;
};

// Never destroyed: at the process's exit, CUDA may have gone first.
Pools& pools() {
    static auto* const all = new Pools;
    return *all;
}

}  // namespace

std::unique_ptr<compute::Device> lease_gpu(int index) {
    const std::lock_guard lock(pools().mutex);
    if (!pools().by_gpu.contains(index)) pools().by_gpu.emplace(index, compute::open_cuda(index));
    return pools().by_gpu.at(index).lease();
}

job::Engine lease_engine(const job::Options& options, std::optional<int> gpu_of_frames) {
    job::Engine engine;
    if (gpu_of_frames) {
        if (options.device && options.device->gpu != gpu_of_frames)
            throw job::UsageError(
                fmt::format("the frames are on cuda:{}: leave device out, or move them to that one", *gpu_of_frames));
        engine.encoder = options.encoder.value_or(job::EncoderKind::warp);
    } else {
        engine = job::choose_engine(options);
    }
    if (const auto gpu = gpu_of_frames ? gpu_of_frames : job::parse_device(engine.device->id()).gpu)
        engine.device = lease_gpu(*gpu);
    return engine;
}

job::Engine choose_engine_with_shelf(const job::Options& options) {
    constexpr int64_t most_idle_bytes = int64_t{1} << 30;
    job::Engine engine = job::choose_engine(options);
    if (const auto gpu = job::parse_device(engine.device->id()).gpu) {
        const std::lock_guard lock(pools().mutex);
        if (!pools().shelves.contains(*gpu))
            pools().shelves.try_emplace(*gpu, compute::open_cuda(*gpu), most_idle_bytes);
    }
    return engine;
}

size_t free_idle_memory() {
    const std::lock_guard lock(pools().mutex);
    size_t bytes = 0;
    for (auto& [gpu, shelf] : pools().shelves) bytes += shelf.clear();
    for (const auto& [gpu, pool] : pools().by_gpu) bytes += pool.free_idle();
    return bytes;
}

}  // namespace warp264::python
