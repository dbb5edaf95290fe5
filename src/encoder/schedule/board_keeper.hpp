#pragma once
#include <optional>
#include <set>
#include <vector>

#include "compute/buffer.hpp"
#include "encoder/schedule/board.hpp"

namespace warp264::encoder {

// The host's side of the board: its memory, its slots and its kernel. Posting a frame takes no call of the driver.
// One thread at a time may use it, and another may be in `run`.
class BoardKeeper {
public:
    explicit BoardKeeper(compute::Device& device);

    // Gives the frame its id, or nothing while the board is full.
    std::optional<FrameId> post(Posting posting);

    [[nodiscard]] SlotNews news_of(FrameId frame) const;
    void free_slot(FrameId frame);

    // Returns when all frames are finished, or soon after `stop` with the same number. The next goes on from there.
    void run(uint32_t launch_number);
    void stop(uint32_t launch_number);

    // Changes while rows get finished.
    [[nodiscard]] uint32_t heartbeat() const;

private:
    compute::Device& device_;
    std::unique_ptr<compute::Stream> stream_;
    TeamPolicy policy_;
    int slot_count_;
    int queue_size_;
    compute::Buffer<FrameSlot> slots_;
    compute::Buffer<uint64_t> queued_;
    compute::Buffer<BoardCounts> counts_;
    compute::Buffer<Mailbox> mailbox_;
    compute::Buffer<Posting> postings_;
    compute::Buffer<SlotNews> news_;
    std::set<int> free_slots_;
    std::vector<int> rows_by_slot_;
    int rows_ = 0;
    uint32_t posted_ = 0;
};

}  // namespace warp264::encoder
