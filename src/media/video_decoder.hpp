#pragma once
#include <string>

#include "compute/device.hpp"
#include "media/comeback.hpp"
#include "media/cpu_decoder.hpp"
#include "media/gpu_decoder.hpp"
#include "media/replay_buffer.hpp"
#include "media/track.hpp"
#include "media/warnings.hpp"

namespace warp264::media {

// For a GPU, it decodes runs side by side: on NVDEC, or on the CPU for AV1 that NVDEC refuses. At their first
// refusal or error, one decoder on the CPU takes over, and no frame is lost. After damage, the runs come back.
class VideoDecoder {
public:
    // `budget` is the device memory that decoding side by side may take.
    VideoDecoder(Track track, PacketSource packets, compute::Device& device, Warnings& warnings,
                 std::optional<int64_t> budget = std::nullopt);
    ~VideoDecoder();
    VideoDecoder(const VideoDecoder&) = delete;
    VideoDecoder& operator=(const VideoDecoder&) = delete;

    // The next picture in display order, or null at the end.
    Handle<AVFrame> next();

    // The work that makes the pictures on the GPU.
    [[nodiscard]] compute::Stream& stream() const { return *stream_; }

    // What has made the pictures so far: "nvdec", "cpu" or "nvdec+cpu".
    [[nodiscard]] std::string name() const;

    // Known after the first picture.
    [[nodiscard]] Ratio bitstream_frame_rate() const;

    // About as much as it may take of the device's memory. Known after the first picture.
    [[nodiscard]] int64_t device_bytes() const;

private:
    Handle<AVPacket> read();
    void start_runs(GpuDecoder::Engine engine);
    Handle<AVFrame> next_from_runs();
    int feed();
    int decode(AVFrame& picture);
    void note_damage();
    Handle<AVFrame> next_from_cpu();

    Track track_;
    PacketSource packets_;
    compute::Device& device_;
    Warnings& warnings_;
    std::optional<int64_t> budget_;
    std::unique_ptr<compute::Stream> stream_;
    std::optional<GpuDecoder> gpu_;
    std::optional<CpuDecoder> cpu_;
    ReplayBuffer refused_;  // by NVDEC
    ReplayBuffer replay_;
    Comeback comeback_;
    bool runs_have_delivered_ = false;
    bool cpu_has_taken_over_ = false;
    bool has_rejected_data_ = false;
    bool drained_ = false;
    double seconds_ = 0;  // of the latest packet
};

}  // namespace warp264::media
