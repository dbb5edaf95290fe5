#include "encoder/schedule/board_keeper.hpp"

#include <atomic>

#include "compute/launch.hpp"
#include "encoder/schedule/specialities.hpp"
#include "encoder/schedule/wavefront_kernel.hpp"

namespace warp264::encoder {
namespace {

// Fewer warps than fit, which leaves room for the other stages' kernels.
constexpr int warps_per_team = 20;

TeamPolicy policy_for(compute::Device& device, compute::Stream& stream) {
    constexpr int lone_rows_a_processor = 3;
#ifdef WARP264_REVERSE_LANES  // Rows change hands as on a GPU.
    constexpr int lone_rows_on_cpu = 8;
#else
    constexpr int lone_rows_on_cpu = INT32_MAX;
#endif
    return {.lone_rows = device.is_cuda() ? lone_rows_a_processor * device.processors() : lone_rows_on_cpu,
            .loyalty = 6,
            .fairness = 64,
            .early_take = 2,
            .most_sweeps = 1,
            .backlog = 1000,
            .specialities = assign_specialities(device.is_cuda() ? compute::find_processor_groups(device, stream)
                                                                 : std::vector<std::vector<int>>())};
}

}  // namespace

BoardKeeper::BoardKeeper(compute::Device& device)
    : device_(device),
      stream_(device.make_stream()),
      policy_(policy_for(device, *stream_)),
      slot_count_(device.is_cuda() ? 2048 : 32),
      queue_size_(device.is_cuda() ? 1 << 17 : 1 << 12),
      slots_(device, slot_count_),
      queued_(device, size_t{step_count} * queue_size_),
      counts_(device, 1),
      mailbox_(device, 1, compute::Memory::mapped),
      postings_(device, slot_count_, compute::Memory::mapped),
      news_(device, slot_count_, compute::Memory::mapped),
      rows_by_slot_(slot_count_) {
    mailbox_[0] = {};
    for (int slot = 0; slot < slot_count_; ++slot) free_slots_.insert(free_slots_.end(), slot);
    stream_->clear(slots_.data(), slots_.bytes());
    stream_->clear(queued_.data(), queued_.bytes());
    stream_->clear(counts_.data(), counts_.bytes());
}

std::optional<FrameId> BoardKeeper::post(Posting posting) {
    const int rows = posting.links.grid.rows;
    // A row is in at most one queue, and the lowest slots keep the sweep short.
    if (free_slots_.empty() || rows_ + rows > queue_size_) return std::nullopt;
    const int slot = free_slots_.extract(free_slots_.begin()).value();
    rows_ += rows_by_slot_[slot] = rows;
    news_[slot] = {};
    posting.links.id = FrameId::of(slot, posted_);
    postings_[posted_ % slot_count_] = posting;
    std::atomic_ref(mailbox_[0].posted).store(++posted_);
    return posting.links.id;
}

SlotNews BoardKeeper::news_of(FrameId frame) const {
    SlotNews& news = news_[frame.slot()];
    const uint32_t finished = std::atomic_ref(news.finished).load();
    const uint32_t decided = std::atomic_ref(news.decided).load();
    return {decided, finished & decided};
}

void BoardKeeper::free_slot(FrameId frame) {
    free_slots_.insert(frame.slot());
    rows_ -= rows_by_slot_[frame.slot()];
}

void BoardKeeper::run(uint32_t launch_number) {
    const Board board{slot_count_,    queue_size_,     slots_.data(),    queued_.data(),
                      counts_.data(), mailbox_.data(), postings_.data(), news_.data()};
    compute::run_resident(*stream_, {device_.processors(), warps_per_team},
                          WavefrontKernel{board, policy_, launch_number});
}

void BoardKeeper::stop(uint32_t launch_number) { std::atomic_ref(mailbox_[0].stopped_launch).store(launch_number); }

uint32_t BoardKeeper::heartbeat() const { return std::atomic_ref(mailbox_[0].heartbeat).load(); }

}  // namespace warp264::encoder
