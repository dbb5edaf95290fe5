// One warp brings the frames that the host has posted onto the board, and ends the launch.
#pragma once
#include "encoder/schedule/readiness.hpp"

namespace warp264::encoder {

WARP_FN void admit(const Board& board, const Posting& posted, Posting& scratch) {
    warp::copy_from_host(scratch, posted);
    const FrameLinks& links = scratch.links;
    const int rows = links.grid.rows;
    const int tasks = links.is_filtered != 0 ? 2 * rows : rows;
    FrameSlot& slot = board.slots[links.id.slot()];
    BoardCounts& counts = *board.counts;
    warp::copy(slot.posting.job, scratch.job);
    warp::store_all(slot.posting.links, links);
    warp::once([&] {
        slot.undecided_rows = rows;
        slot.unfinished_rows = tasks;
        warp::store(counts.admitted_rows, counts.admitted_rows + tasks);
        warp::store(counts.used_slots, std::max(counts.used_slots, links.id.slot() + 1));
        warp::store(counts.used_row_groups, std::max(counts.used_row_groups, (2 * rows - 1) / warp::width + 1));
    });
    // No row may start while a word still belongs to the slot's earlier frame, which would count as finished.
    warp::for_each(2 * rows, [&](int place) { warp::store(slot.rows[place], RowWord::of(links.id, 0, false).word); });
    warp::for_each(2 * rows, [&](int place) {
        if (place % 2 == 0 || links.is_filtered != 0)
            warp::release(slot.rows[place], RowWord::of(links.id, 0, true).word);
    });
}

WARP_LARGE void tend_board(const Board& board, uint32_t launch_number, Posting& scratch) {
    constexpr uint32_t most_at_once = 4;  // Its team waits meanwhile.
    BoardCounts& counts = *board.counts;
    const uint32_t admitted = counts.admitted_frames;
    const uint32_t fresh = warp::once_for_all([&] {
        const uint32_t waiting = warp::poll_host(board.mailbox->posted) - admitted;
        const bool is_stopped = warp::poll_host(board.mailbox->stopped_launch) == launch_number;
        if (is_stopped || (waiting == 0 && warp::poll(counts.finished_frames) == admitted))
            warp::store(counts.closed_launch, launch_number);
        warp::store_to_host(board.mailbox->heartbeat, warp::poll(counts.finished_rows));
        return std::min(waiting, +most_at_once);
    });
    WARP_ROLLED
    for (uint32_t number = admitted; number != admitted + fresh; ++number)
        admit(board, board.postings[number & (board.slot_count - 1)], scratch);
    warp::once([&] { counts.admitted_frames = admitted + fresh; });
}

}  // namespace warp264::encoder
