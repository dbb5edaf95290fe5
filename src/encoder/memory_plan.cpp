#include "encoder/memory_plan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "encoder/lookahead/lookahead.hpp"
#include "encoder/schedule/dispatcher.hpp"

namespace warp264::encoder {
namespace {

constexpr double megabyte = 1e6;

// More frames under way gain nothing.
constexpr int most_frames_on_gpu = 640;
constexpr int most_frames_on_cpu = 32;

double default_budget(const compute::Device& device, h264::Grid grid, int64_t beside) {
    constexpr double at_1080p = 7400 * megabyte;
    constexpr double share_of_free = 0.7;  // The card may be shared with a model that still grows.
    const double whole = at_1080p * std::clamp(grid.count() / (2 * 8160.0), 1.0, 4.0);
    return std::min(std::max(whole - double(beside), whole * 0.75), share_of_free * double(device.free_memory()));
}

}  // namespace

MemoryPlan plan_memory(const compute::Device& device, const Settings& settings) {
    const auto grid = h264::Grid::covering(settings.format.width, settings.format.height);
    const double picture = picture::Picture::bytes(grid);
    const double source =
        picture * (1 + 1.0 / AnchorFilter::least_spacing) + double(grid.count() * sizeof(BlockAnalysis));
    const double reference = 8.0 * h264::ReferencePicture::words(grid);
    const int b_frames = settings.most_b_frames();
    const double coding = double(Dispatcher::coding_bytes(grid));
    const bool are_all_references = b_frames == 0 || settings.keyframe_interval < 16;
    // The other frames wait for their turn to start, or for earlier ones to end.
    const double share_in_wavefront = settings.max_delay ? 1 : are_all_references ? 0.85 : 0.5;
    const double under_way = source + share_in_wavefront * coding + reference * (are_all_references ? 1 : 0.6);

    // The wavefront's board, the bins, the analysis's scratch, and the references of the oldest frame.
    const double fixed = 56 * megabyte + 10 * picture + 4 * reference;
    const auto require = [&](double bytes, double budget) {
        if (budget < bytes)
            throw std::runtime_error(
                fmt::format("encoding {}x{} needs {:.0f} MB of GPU memory, and only {:.0f} MB can be used",
                            settings.format.width, settings.format.height, bytes / megabyte, budget / megabyte));
    };
    if (settings.max_delay) {
        // The delay bounds the sources too, along with the few that the lookahead keeps.
        const size_t frames = *settings.max_delay + 1;
        const double block = 2 * under_way;
        if (settings.memory_budget)
            require(fixed + 4 * source + double(frames) * under_way + 2 * block, double(*settings.memory_budget));
        return {SIZE_MAX, frames, frames, 1, static_cast<size_t>(block)};
    }
    const double budget =
        settings.memory_budget ? double(*settings.memory_budget) : default_budget(device, grid, settings.memory_beside);
    // The arena loses the end of every block and most of its last. At this size the two losses are about equal.
    const double block = std::sqrt(budget * reference / 4);
    // Should the clip be longer than expected, the lookahead still has to see beyond it.
    const size_t held = settings.rehearses_whole_clip ? settings.expected_frames : 0;
    const size_t likely_sources = std::max(Lookahead::most_sources, held);
    const auto needed = [&](size_t batch, double frames) {
        return fixed + 2 * block + double(likely_sources + 2 * batch) * source + frames * under_way;
    };
    constexpr size_t large_batch = 16;
    constexpr int least_frames = 2;
    const size_t batch = budget >= 2 * needed(large_batch, least_frames) ? large_batch : 1;
    require(needed(batch, least_frames), budget);
    const double fit = (budget - needed(batch, 0)) / (needed(batch, 1) - needed(batch, 0));
    const auto frames =
        static_cast<size_t>(std::min<double>(fit, device.is_cuda() ? most_frames_on_gpu : most_frames_on_cpu));
    const auto in_wavefront = static_cast<size_t>(std::ceil(share_in_wavefront * double(frames)));
    return {held + Lookahead::most_sources + 2 * batch + frames, frames, in_wavefront, batch,
            static_cast<size_t>(block)};
}

}  // namespace warp264::encoder
