// What the host and the wavefront's warps share.
#pragma once
#include <cstdint>

namespace warp264::encoder {

struct alignas(4) Ticket {
    static constexpr uint32_t ring_size = 1 << 15;

    uint16_t slot;  // of the frame's job
    uint16_t row;
};

// Counts of tickets, which wrap around. Each has a cache line of its own.
struct TicketCounts {
    alignas(128) uint32_t issued;  // written by the host
    alignas(128) uint32_t abort;   // written by the host
    alignas(128) uint32_t claimed;
    alignas(128) uint32_t taken;
    alignas(128) uint32_t finished;
    alignas(128) uint32_t closed_launch;
};

// How teams choose their rows and steps. It changes the speed only.
struct TeamPolicy {
    int looks;        // at 32 seats each, by a warp that has no row, before the team goes on without it
    int p_teams;      // One team in so many always takes P rows,
    int i_teams;      // and one in so many I rows.
    int light_load;   // With fewer than this many sixteenths of its warps busy, any team takes P rows.
    int quorum;       // Sixteenths of the team that must be undecided for a search to start,
    int most_passes;  // unless this many passes have gone to skips meanwhile.
};

// In mapped memory, for the host to poll.
struct WavefrontReport {
    static constexpr int slots = 1024;
    static constexpr uint32_t tickets_per_report = 32;
    static constexpr uint32_t reports = Ticket::ring_size / tickets_per_report;

    // Whoever takes the last of a run of tickets writes the count so far. Writes can overtake each other, so each
    // has a place of its own.
    [[nodiscard]] constexpr uint32_t& taken_report(uint32_t count) {
        return taken[count / tickets_per_report % reports];
    }

    uint32_t taken[reports];
    uint32_t frame_done[slots];
};

}  // namespace warp264::encoder
