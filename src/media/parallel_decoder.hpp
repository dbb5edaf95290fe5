// Decodes runs of one stream side by side, because one of a GPU's decoders is far slower than the encoder.
#pragma once
#include <vector>

#include "compute/crew.hpp"
#include "media/run_board.hpp"
#include "media/seam_finder.hpp"
#include "media/track.hpp"
#include "media/wait_meter.hpp"

namespace warp264::media {

// One decoder, which its thread alone uses.
class RunDecoder {
public:
    virtual ~RunDecoder() = default;
    [[nodiscard]] virtual AVCodecContext& codec() const = 0;
    // As avcodec_send_packet and avcodec_receive_frame.
    virtual int send(const AVPacket* packet) = 0;
    virtual int receive(AVFrame& picture) = 0;
    // Whether the picture, or if that is null the work so far, cannot be trusted.
    [[nodiscard]] virtual bool has_failed(const AVFrame* picture) const = 0;
    // After a failure: whether the data is known to be at fault.
    [[nodiscard]] virtual bool has_met_damage() const { return false; }
    // The picture in a form that holds nothing of the decoder's.
    virtual Handle<AVFrame> detach(Handle<AVFrame> picture) = 0;
};

class ParallelDecoder {
public:
    struct Plan {
        int most_decoders;
        int64_t most_bytes;  // of pictures that wait for their turn, and of all decoders but the first
        int64_t decoder_bytes;
        int shortest_run = 48;  // in packets: a decoder reads some way into the next run
        // What opening and closing a decoder costs. With n at work, one more gains that in n * n times so many packets.
        int opening_packets = 160;
        int eager_decoders = INT32_MAX;  // More are opened only when these have long been too slow.
    };
    // Is told how many runs could use a decoder, and gives null if there is no further one.
    using Opener = std::function<std::unique_ptr<RunDecoder>(int open_runs)>;

    // `packets` gives null at the end, and is called only from `next`.
    ParallelDecoder(const Track& track, std::function<Handle<AVPacket>()> packets, Opener open, const Plan& plan);

    // The pictures that one decoder would give. Null at the end, or from a failure on.
    Handle<AVFrame> next();
    [[nodiscard]] bool has_failed() const { return ending_ == RunBoard::Ending::failed || has_met_damage(); }
    [[nodiscard]] bool has_met_damage() const { return ending_ == RunBoard::Ending::damaged; }

    // Known after the first picture.
    [[nodiscard]] Ratio bitstream_frame_rate() const { return frame_rate_; }
    [[nodiscard]] int decoders() const { return std::ssize(decoders_); }

private:
    Handle<AVFrame> await_picture();
    [[nodiscard]] bool may_read_ahead(const RunBoard::State& state) const;
    void read_packet();
    [[nodiscard]] bool wants_decoder(const RunBoard::State& state) const;
    void add_decoder(int open_runs);
    bool decode_run(RunDecoder& decoder);

    std::function<Handle<AVPacket>()> packets_;
    Opener open_;
    Plan plan_;
    int64_t most_packets_ahead_;
    int64_t expected_packets_;
    SeamFinder seams_;
    RunBoard board_;
    int64_t packets_read_ = 0;
    int64_t run_start_ = 0;
    bool packets_have_ended_ = false;
    bool input_is_slow_ = false;
    WaitMeter waits_;
    RunBoard::Ending ending_ = RunBoard::Ending::none;
    Ratio frame_rate_{0, 1};
    std::once_flag first_picture_;
    std::vector<std::unique_ptr<RunDecoder>> decoders_;  // They stay to the end: freeing one would stall the whole GPU.
    compute::Crew crew_{[this] { board_.cancel(); }};
};

// Of 4:2:0 samples.
int64_t picture_bytes(const Track& track);

}  // namespace warp264::media
