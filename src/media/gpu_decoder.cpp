#include "media/gpu_decoder.hpp"

#include <algorithm>
#include <utility>

#include "media/last_decoders.hpp"
#include "media/nvdec.hpp"
#include "media/uploading_decoder.hpp"

namespace warp264::media {
namespace {

// In bytes.
int64_t room_for(const Track& track, const compute::Device& device, std::optional<int64_t> budget) {
    constexpr int64_t pictures_wanted = 512;
    constexpr int64_t most_by_default = int64_t{8} << 30;
    return std::min(budget.value_or(std::min<int64_t>(most_by_default, device.free_memory() / 6)),
                    pictures_wanted * picture_bytes(track));
}

ParallelDecoder::Plan plan_for_nvdec(const Track& track, int64_t room) {
    constexpr int64_t most_decoders = 7;  // More than a card has only share its engines.
    // So many keep up with the default preset, and are open before the wavefront runs, which makes opening far slower.
    constexpr int eager_decoders = 6;
    // A further decoder needs at least as much again for its pictures.
    const int64_t further = std::min(room / (2 * nvdec_bytes(track)), most_decoders - 1);
    constexpr int64_t bytes_while_opening = 500'000'000;  // of pictures that an engine decodes meanwhile
    return {.most_decoders = int(1 + further),
            .most_bytes = further > 0 ? room : 0,
            .decoder_bytes = nvdec_bytes(track),
            .opening_packets = int(std::clamp<int64_t>(bytes_while_opening / picture_bytes(track), 20, 320)),
            .eager_decoders = eager_decoders};
}

ParallelDecoder::Plan plan_for_cpu(const Track& track, int64_t room) {
    constexpr int least_pictures_a_decoder = 64;
    const int64_t further = room / (least_pictures_a_decoder * picture_bytes(track));
    return {.most_decoders = int(1 + further),
            .most_bytes = further > 0 ? room : 0,
            .decoder_bytes = 0,
            .opening_packets = 10};
}

}  // namespace

GpuDecoder::GpuDecoder(const Track& track, std::function<Handle<AVPacket>()> packets, Engine engine,
                       compute::Device& device, compute::Stream& consumer, std::optional<int64_t> budget)
    : engine_(engine),
      plan_((engine == Engine::nvdec ? plan_for_nvdec : plan_for_cpu)(track, room_for(track, device, budget))),
      store_(device, consumer, plan_.most_bytes),
      runs_(
          track, std::move(packets), [this, &track](int open_runs) { return open(track, open_runs); }, plan_) {}

std::unique_ptr<RunDecoder> GpuDecoder::open(const Track& track, int open_runs) {
    const bool is_first = !std::exchange(has_opened_, true);
    if (is_first) close_retired_decoders();
    if (engine_ == Engine::cpu) return open_uploading_decoder(track, store_, is_first);
    // With large pictures and ample runs, the engines keep the encoder busy even if they pause between pictures.
    constexpr int large_pixels = 1'500'000;
    constexpr int ample_runs = 14;
    const bool queues_ahead = track.width * track.height < large_pixels || open_runs < ample_runs;
    return open_nvdec(track, store_, queues_ahead);
}

}  // namespace warp264::media
