// A stream's packets, cut at seams into runs, and the runs' pictures until their turn comes.
#pragma once
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "media/handles.hpp"

namespace warp264::media {

// One reader adds packets and takes pictures, and decoders on other threads work on a run each. A decoder is never
// flushed, since libavcodec would then set up NVDEC anew: it reads on past the end of its run until the next run's
// first picture comes out. Calls that wait throw compute::Cancelled after `cancel`.
class RunBoard {
public:
    // A decoder's place in the stream.
    struct Cursor {
        int64_t run = -1;
        bool has_begun = false;  // Until then, its pictures are left over from elsewhere.
    };

    enum class Ending { none, complete, failed, damaged };

    // Pictures are held up to `most_bytes`, and a few more of the run whose turn it is.
    explicit RunBoard(int64_t most_bytes) : most_bytes_(most_bytes) { runs_.emplace_back(); }

    // For the reader. `joining` makes the packet the start of a run: it is the form for a decoder that jumps there.
    void add(Handle<AVPacket> packet, Handle<AVPacket> joining);
    void end_packets();
    void give_up(int64_t bytes);
    void cancel();

    struct State {
        Ending ending;  // once no picture is left
        bool has_picture;
        bool needs_packet;  // without which no picture will come
        int open_runs;      // that could use a decoder
        int64_t unshown_packets;
        int64_t packet_bytes;
    };
    // With `wait`, first waits until there is a picture, an ending or the need for a packet.
    State look(bool wait);
    Handle<AVFrame> take_picture();

    // For decoders. `claim` waits for a run, and `next_packet` gives null at the end of the stream.
    Cursor claim();
    Handle<AVPacket> next_packet(const Cursor& cursor);

    enum class Verdict { keep, drop, leave, retire };  // One that retires cannot take another run.
    // The cursor goes on into the next run if no other decoder has it.
    Verdict judge(Cursor& cursor, const AVFrame& picture);
    void reserve(const Cursor& cursor, int64_t bytes);
    void put(const Cursor& cursor, Handle<AVFrame> picture, int64_t bytes);
    void end_run(const Cursor& cursor, Ending ending);

private:
    struct Run {
        int64_t first_packet = 0;
        int64_t next_packet = 0;
        Handle<AVPacket> joining;
        int64_t first_time = 0;
        bool is_claimed = false;
        bool waits_for_memory = false;
        Ending ending = Ending::none;
        std::deque<std::pair<Handle<AVFrame>, int64_t>> pictures;  // with their bytes
    };

    template <class Condition>
    void await(std::unique_lock<std::mutex>& lock, std::condition_variable& signal, Condition condition);
    Run& run_of(const Cursor& cursor) { return runs_[cursor.run - first_run_]; }
    [[nodiscard]] int64_t packets_end() const { return first_packet_ + std::ssize(packets_); }
    void finish(Run& run, Ending ending);
    void tidy();
    State state();

    int64_t most_bytes_;
    std::mutex mutex_;
    std::condition_variable for_reader_;
    std::condition_variable for_packets_;
    std::condition_variable for_memory_;
    std::condition_variable for_runs_;
    std::deque<Run> runs_;
    int64_t first_run_ = 0;
    std::deque<Handle<AVPacket>> packets_;
    int64_t first_packet_ = 0;
    int64_t packet_bytes_ = 0;
    int64_t held_bytes_ = 0;
    bool packets_have_ended_ = false;
    bool cancelled_ = false;
};

}  // namespace warp264::media
