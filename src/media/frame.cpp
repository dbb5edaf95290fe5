#include "media/frame.hpp"

#include "media/ffmpeg.hpp"

namespace warp264::media {

picture::View Frame::view() const {
    const bool on_device = data->format == AV_PIX_FMT_CUDA;
    return {.layout = on_device ? picture::View::Layout::nv12 : picture::View::Layout::i420,
            .on_device = on_device,
            .planes = {data->data[0], data->data[1], data->data[2]},
            .pitches = {data->linesize[0], data->linesize[1], data->linesize[2]}};
}

}  // namespace warp264::media
