#include "media/frame.hpp"

#include "media/ffmpeg.hpp"
#include "media/planes.hpp"
#include "picture/surface.hpp"

namespace warp264::media {

Frame copy_to_host(const Frame& frame, const h264::VideoFormat& format) {
    const picture::View& from = frame.pixels;
    const bool planar = from.layout == picture::View::Layout::i420;
    auto copy = make_picture(planar ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_NV12, format.width, format.height);
    const auto host = compute::open_cpu(1)->make_stream();
    compute::Stream& stream = from.on_device ? *frame.producer : *host;
    for (int plane = 0; plane < (planar ? 3 : 2); ++plane)
        stream.copy_rows(copy->data[plane], copy->linesize[plane], from.planes[plane], from.pitches[plane],
                         planar ? picture::side_of(plane, format.width) : format.width,
                         picture::side_of(plane, format.height));
    stream.wait();
    if (!planar) copy = to_planar(*copy);
    const picture::View pixels = surface_of(*copy)->view(false);
    return {pixels, frame.time, nullptr, std::move(copy)};
}

}  // namespace warp264::media
