// What the host and the wavefront's warps share.
#pragma once
#include <array>
#include <cstdint>

#include "compute/processor_groups.hpp"
#include "encoder/macroblock/frame_job.hpp"
#include "encoder/macroblock/step.hpp"

namespace warp264::encoder {

// A frame under way has a slot, and a serial number that tells it from the slot's other frames.
struct FrameId {
    static constexpr int serial_bits = 20;

    uint32_t word;

    [[nodiscard]] static constexpr FrameId of(int slot, uint32_t serial) {
        return {uint32_t(slot) << serial_bits | serial % (1U << serial_bits)};
    }
    [[nodiscard]] static constexpr FrameId none() { return {~0U}; }
    [[nodiscard]] constexpr int slot() const { return int(word >> serial_bits); }
    [[nodiscard]] constexpr uint32_t serial() const { return word % (1U << serial_bits); }
    [[nodiscard]] constexpr bool exists() const { return word != none().word; }
};

// What a frame's rows wait for.
struct FrameLinks {
    FrameId id;
    h264::Grid grid;
    int slice_rows;
    int top_lead;      // how many macroblocks the row above must be ahead
    h264::Grid reach;  // the same for the references
    FrameId references[2 * h264::max_refs];
    int is_filtered;
};

// Each row of macroblocks is two tasks: deciding it, at the even place, and filtering it.
inline constexpr int most_row_places = 2 * 1056;

struct Posting {
    FrameLinks links;
    FrameJob job;
};

struct FrameSlot {
    Posting posting;
    int undecided_rows;
    int unfinished_rows;
    uint32_t rows[most_row_places];  // RowWords
};

// In mapped memory.
struct Mailbox {
    alignas(128) uint32_t posted;
    uint32_t stopped_launch;
    alignas(128) uint32_t heartbeat;
};
struct SlotNews {
    uint32_t decided;
    uint32_t finished;
};

// Each has a cache line of its own.
struct QueueCounts {
    alignas(128) int ready;
    alignas(128) uint32_t head;
    alignas(128) uint32_t tail;
};

struct BoardCounts {
    alignas(128) uint32_t admitted_frames;
    uint32_t admitted_rows;
    uint32_t closed_launch;
    int used_slots;
    int used_row_groups;  // of a warp's width, in any slot
    alignas(128) uint32_t finished_rows;
    uint32_t finished_frames;
    QueueCounts queues[step_count];
};

struct Board {
    int slot_count;  // a power of two, as is the size of each queue
    int queue_size;
    FrameSlot* slots;
    uint64_t* queued;
    BoardCounts* counts;
    Mailbox* mailbox;
    Posting* postings;  // a ring in mapped memory
    SlotNews* news;     // in mapped memory
};

// For each processor, a bit for each step that it prefers.
using Specialities = std::array<uint16_t, compute::most_processors>;

// How teams choose their work. It changes the speed only.
struct TeamPolicy {
    int lone_rows;    // With no more rows under way, a team takes one and follows it through all its steps.
    int loyalty;      // The step whose code the team still has counts as if so many more rows waited for it.
    int fairness;     // One round in so many, a power of two, goes to any step that has rows, however few.
    int early_take;   // The next batch is taken when so many sixteenths of this one are still at work.
    int most_sweeps;  // in a round
    int backlog;      // With so many rows in its queues, or a 64th of those under way, a step is everybody's work.
    Specialities specialities;
};

}  // namespace warp264::encoder
