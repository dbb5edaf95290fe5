// NVDEC takes longer to open and to close than to decode a short clip, and holds up the whole GPU meanwhile. So a
// process that converts many files keeps its decoders from one to the next.
#pragma once
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "compute/device.hpp"
#include "media/decoder_alarm.hpp"

namespace warp264::media {

struct OpenDecoder {
    std::unique_ptr<compute::Stream> stream;
    DecoderAlarm alarm;
    Handle<AVCodecContext> codec;
    int64_t device_bytes = 0;
    int64_t files = 0;  // that it has finished
};

// While one exists, the process's jobs on its device use it, and it must outlive them. Safe to share between threads.
class DecoderShelf {
public:
    DecoderShelf(std::unique_ptr<compute::Device> device, int64_t most_bytes);
    ~DecoderShelf();
    DecoderShelf(const DecoderShelf&) = delete;
    DecoderShelf& operator=(const DecoderShelf&) = delete;

    // Null if there is none.
    static DecoderShelf* on(const compute::Device& device);

    // For streams that outlast a job.
    [[nodiscard]] compute::Device& device() const { return *device_; }

    // Decoders of one kind can stand in for each other. Null if none is idle.
    std::unique_ptr<OpenDecoder> take(const std::string& kind);

    // Those that have been idle longest make room.
    void put(const std::string& kind, std::unique_ptr<OpenDecoder> decoder);

    // Returns about how much of the device's memory that frees.
    int64_t clear();

private:
    using Row = std::list<std::pair<std::string, std::unique_ptr<OpenDecoder>>>;

    std::unique_ptr<compute::Device> device_;
    int64_t most_bytes_;
    std::mutex mutex_;
    Row idle_;
};

}  // namespace warp264::media
