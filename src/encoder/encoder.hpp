// warp264's H.264 encoder: pictures in, Annex B packets out.
#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compute/device.hpp"
#include "encoder/settings.hpp"
#include "picture/view.hpp"

namespace warp264::encoder {

// One coded frame. Times are in the caller's units.
struct Packet {
    std::vector<uint8_t> bytes;  // Annex B, without parameter sets
    int64_t pts = 0;
    int64_t dts = 0;
    int64_t duration = 0;
    bool keyframe = false;
    std::vector<uint8_t> reconstruction;  // What a decoder will show, as packed I420; empty unless asked for.
};

struct Output {
    // Called in coding order, one call at a time, from the encoder's threads. What it throws stops the encoder.
    std::function<void(Packet&&)> on_packet;
    bool with_reconstruction = false;  // For tests: slow, and changes no byte.
};

// The wall time for which a stage had work. Stages overlap, so these add up to more than the whole.
struct StageTime {
    std::string stage;
    double seconds = 0;
};

// Holds a few hundred frames at once. One thread at a time may call it. After a failure, which `send` or `finish`
// throws, it can only be destroyed. Destroying it before `finish` abandons the frames that it holds.
class Encoder {
public:
    // Throws std::invalid_argument at settings that are wrong or cannot be met. The device must outlive the encoder.
    Encoder(compute::Device& device, const Settings& settings, Output output);
    ~Encoder();
    Encoder(const Encoder&) = delete;
    Encoder& operator=(const Encoder&) = delete;

    // The SPS and the PPS, as Annex B.
    [[nodiscard]] const std::vector<uint8_t>& parameter_sets() const;

    // The most frames that precede a frame in coding order and follow it in display order.
    [[nodiscard]] int reorder_depth() const;

    // Takes the next picture in display order; `pts` must rise and `duration` be positive. Blocks while the encoder
    // is full. A host picture may be reused on return. A device picture must be complete when this is called, unless
    // work on `producer` makes it; later work on `producer` may then overwrite it. Without one, it is free on return.
    void send(const picture::View& picture, int64_t pts, int64_t duration, compute::Stream* producer = nullptr);

    // Returns when the last packet has been delivered.
    void finish();

    [[nodiscard]] std::vector<StageTime> stage_times() const;

    // After `finish`, for Settings::survey in a second pass. Null under a CRF, and for videos so long that one pass
    // meets the bitrate.
    [[nodiscard]] std::shared_ptr<const Survey> survey() const;

private:
    class Pipeline;
    std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace warp264::encoder
