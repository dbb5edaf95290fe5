#pragma once
#include <deque>
#include <string>

#include "compute/device.hpp"
#include "media/track.hpp"
#include "media/warnings.hpp"

namespace warp264::media {

// Decodes on NVDEC if the device is a GPU that can do it, else on all CPU threads.
class VideoDecoder {
public:
    VideoDecoder(Track track, PacketSource packets, compute::Device& device, Warnings& warnings);
    ~VideoDecoder();
    VideoDecoder(const VideoDecoder&) = delete;
    VideoDecoder& operator=(const VideoDecoder&) = delete;

    // The next picture in display order, or null at the end.
    Handle<AVFrame> next();

    // The work that makes the pictures on the GPU; null on the CPU.
    [[nodiscard]] compute::Stream* stream() const { return stream_.get(); }

    // These two are known after the first picture.
    [[nodiscard]] bool uses_nvdec() const { return uses_nvdec_; }
    [[nodiscard]] Ratio bitstream_frame_rate() const;

private:
    void restart_on_cpu();
    int feed();
    void handle_error(int status);

    Track track_;
    PacketSource packets_;
    Warnings& warnings_;
    std::unique_ptr<compute::Stream> stream_;
    Handle<AVCodecContext> codec_;
    bool uses_nvdec_ = false;
    bool on_trial_ = false;                 // NVDEC has yet to give its first picture.
    std::deque<Handle<AVPacket>> backlog_;  // What NVDEC got on trial, for the CPU if it has to start again.
    bool drained_ = false;
    double seconds_ = 0;  // of the latest packet
};

}  // namespace warp264::media
