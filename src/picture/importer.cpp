#include "picture/importer.hpp"

#include "compute/launch.hpp"
#include "picture/import_kernel.hpp"

namespace warp264::picture {

Importer::Importer(compute::Device& device, compute::Arena& arena, int width, int height)
    : width_(width),
      height_(height),
      reads_host_memory_(!device.is_cuda()),
      stream_(device.make_stream()),
      staging_(arena) {}

void Importer::import(const View& view, const Picture& to, compute::Stream* producer) {
    const View readable = view.on_device || reads_host_memory_ ? view : upload(view);
    compute::Stream& stream = view.on_device && producer != nullptr ? *producer : *stream_;
    const ImportKernel kernel{readable, width_, height_, to};
    compute::launch(stream, kernel.warps(), kernel);
    if (&stream != stream_.get())
        stream_->follow(stream);
    else if (view.on_device)
        stream_->wait();
}

View Importer::upload(const View& view) {
    const size_t pitch = (width_ + 15) / 16 * 16;
    uint8_t* next = staging_.reserve(pitch * height_ * 3 / 2);
    View copy{.layout = view.layout, .on_device = true};
    const bool planar = view.layout == View::Layout::i420;
    for (int plane = 0; plane < (planar ? 3 : 2); ++plane) {
        const int narrow = plane > 0 && planar ? 2 : 1;
        const int rows = plane > 0 ? height_ / 2 : height_;
        stream_->copy_rows(next, pitch / narrow, view.planes[plane], view.pitches[plane], width_ / narrow, rows);
        copy.planes[plane] = next;
        copy.pitches[plane] = static_cast<int>(pitch) / narrow;
        next += pitch / narrow * rows;
    }
    return copy;
}

}  // namespace warp264::picture
