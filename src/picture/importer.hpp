#pragma once
#include <memory>

#include "picture/picture.hpp"
#include "picture/uploader.hpp"
#include "picture/view.hpp"

namespace warp264::picture {

// Brings other people's pictures of one size onto a device.
class Importer {
public:
    Importer(compute::Device& device, compute::Arena& arena, int width, int height);

    // Queues the copy. A host picture has been read on return; a device picture is read in order on `producer`, or
    // before the return if there is none.
    void import(const View& view, const Picture& to, compute::Stream* producer);

    // Makes `stream` wait for all imports so far. Any thread may call it.
    void hand_over_to(compute::Stream& stream) const { stream.follow(*stream_); }

private:
    View upload(const View& view);

    int width_;
    int height_;
    bool reads_host_memory_;
    std::unique_ptr<compute::Stream> stream_;
    Uploader uploader_;
};

}  // namespace warp264::picture
