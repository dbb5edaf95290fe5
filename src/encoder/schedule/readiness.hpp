// Which rows can go on. No warp ever waits for a row: one that has caught up with those it depends on is marked idle,
// and any warp that later finds it free to go puts it in a queue. So the wavefront cannot deadlock.
#pragma once
#include "encoder/schedule/step_queues.hpp"

namespace warp264::encoder {

// A row's frame, its count of finished macroblocks, and whether it is idle. A finished row is not.
struct RowWord {
    uint32_t word;

    [[nodiscard]] static constexpr RowWord of(FrameId frame, int finished, bool is_idle) {
        return {frame.serial() << 12 | finished << 1 | int(is_idle)};
    }
    [[nodiscard]] constexpr uint32_t serial() const { return word >> 12; }
    [[nodiscard]] constexpr int finished() const { return int(word >> 1 & 2047); }
    [[nodiscard]] constexpr bool is_idle() const { return (word & 1) != 0; }
};

// The first column that the row at `place` must not begin.
WARP_FN int limit_of(const Board& board, const FrameLinks& links, int place) {
    const int columns = links.grid.columns;
    // Without branches, all these trips to memory overlap.
    const auto behind = [&](bool depends, FrameId frame, int other, int lead) {
        const RowWord row{
            warp::poll(board.slots[depends ? frame.slot() : links.id.slot()].rows[depends ? other : place])};
        // A slot is used again only when its frame is finished.
        const bool is_whole =
            (int(!depends) | int(row.serial() != frame.serial()) | int(row.finished() == columns)) != 0;
        return is_whole ? columns : row.finished() - lead;
    };
    const int y = place / 2;
    const bool filters = place % 2 != 0;
    const bool has_top = y > 0 && (filters || y < links.slice_rows || y % links.slice_rows != 0);
    int limit = std::min(behind(has_top, links.id, place - 2, filters ? 1 : links.top_lead),
                         behind(filters, links.id, place - 1, 0));
    const int reached = 2 * std::min(y + links.reach.rows, links.grid.rows - 1) + 1;
    WARP_UNROLLED
    for (const FrameId reference : links.references)
        limit = std::min(limit, behind(!filters && reference.exists(), reference, reached, links.reach.columns));
    return limit;
}

constexpr Step first_step(int place) { return place % 2 == 0 ? Step::begin : Step::filter; }

// For one lane. The ticket's limit is zero unless the row was idle and can go on; then the caller must queue it.
WARP_FN RowTicket claim_if_ready(const Board& board, const FrameLinks& links, int place) {
    uint32_t& word = board.slots[links.id.slot()].rows[place];
    const int column = RowWord{warp::poll(word)}.finished();
    const int limit = limit_of(board, links, place);
    if (limit <= column ||
        !warp::claim(word, RowWord::of(links.id, column, true).word, RowWord::of(links.id, column, false).word))
        return {};
    return {uint16_t(links.id.slot()), uint16_t(place), uint16_t(column), uint16_t(limit)};
}

}  // namespace warp264::encoder
