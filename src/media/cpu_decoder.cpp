#include "media/cpu_decoder.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "media/ffmpeg.hpp"

namespace warp264::media {

CpuDecoder::CpuDecoder(const Track& track, int threads) {
    const AVCodecID id = track.parameters->codec_id;
    const AVCodec* codec = avcodec_find_decoder(id);
    if (codec == nullptr)
        throw std::runtime_error(fmt::format("FFmpeg has no decoder for its video ({})", avcodec_get_name(id)));
    codec_ = make_decoder(*codec, track);
    codec_->thread_count = threads;
    alarm_.attach_to(*codec_);
    take_logged_error();
    check(avcodec_open2(codec_.get(), codec, nullptr), "open the video decoder");
}

int CpuDecoder::send(const AVPacket* packet) { return avcodec_send_packet(codec_.get(), packet); }
int CpuDecoder::receive(AVFrame& picture) { return avcodec_receive_frame(codec_.get(), &picture); }

bool CpuDecoder::has_failed(const AVFrame* picture) const {
    return alarm_.is_raised() || (picture != nullptr && is_concealed(*picture));
}

}  // namespace warp264::media
