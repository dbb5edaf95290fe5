#include "picture/importer.hpp"

#include "compute/launch.hpp"
#include "picture/import_kernel.hpp"

namespace warp264::picture {

Importer::Importer(compute::Device& device, compute::Arena& arena, int width, int height)
    : width_(width),
      height_(height),
      reads_host_memory_(!device.is_cuda()),
      stream_(device.make_stream()),
      uploader_(arena) {}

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
    const bool planar = view.layout == View::Layout::i420;
    std::array<Uploader::Plane, 3> planes{};
    for (int plane = 0; plane < 3; ++plane)
        planes[plane] = {view.planes[plane], view.pitches[plane], plane > 0 && planar ? width_ / 2 : width_,
                         plane > 0 ? height_ / 2 : height_};
    uploader_.upload(*stream_, std::span(planes).first(planar ? 3 : 2));
    return {view.layout,
            true,
            {planes[0].first, planes[1].first, planes[2].first},
            {planes[0].pitch, planes[1].pitch, planes[2].pitch}};
}

}  // namespace warp264::picture
