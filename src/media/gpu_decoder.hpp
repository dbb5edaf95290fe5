// Private to src/media.
#pragma once
#include <optional>

#include "media/parallel_decoder.hpp"
#include "media/picture_store.hpp"

namespace warp264::media {

// Decodes a track into a GPU's memory, with as many decoders as are worth opening. It must outlive its pictures,
// and the track must outlive it.
class GpuDecoder {
public:
    enum class Engine { nvdec, cpu };

    // `budget` is for the pictures that wait and for all decoders but one; without it, that follows from what is free.
    // Work on `consumer` may go on reading a picture that has been dropped.
    GpuDecoder(const Track& track, std::function<Handle<AVPacket>()> packets, Engine engine, compute::Device& device,
               compute::Stream& consumer, std::optional<int64_t> budget);

    [[nodiscard]] ParallelDecoder& runs() { return runs_; }
    [[nodiscard]] const ParallelDecoder& runs() const { return runs_; }

    [[nodiscard]] Engine engine() const { return engine_; }

    // About as much GPU memory as it may take.
    [[nodiscard]] int64_t most_bytes() const { return plan_.most_bytes + plan_.decoder_bytes; }

private:
    std::unique_ptr<RunDecoder> open(const Track& track, int open_runs);

    Engine engine_;
    ParallelDecoder::Plan plan_;
    PictureStore store_;
    bool has_opened_ = false;
    ParallelDecoder runs_;
};

}  // namespace warp264::media
