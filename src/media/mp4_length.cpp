#include "media/mp4_length.hpp"

#include <utility>

#include "media/ffmpeg.hpp"

namespace warp264::media {

Handle<AVPacket> Mp4Length::exchange(Handle<AVPacket> packet) {
    first_dts_ = std::min(first_dts_, packet->dts);
    first_pts_ = std::min(first_pts_, packet->pts);
    end_ = std::max(end_, packet->pts + packet->duration);
    return std::exchange(held_, std::move(packet));
}

Handle<AVPacket> Mp4Length::take_last() {
    if (!held_) return nullptr;
    const int64_t lacking = std::max<int64_t>(end_ - first_pts_ - (held_->dts + held_->duration - first_dts_), 0);
    // A longer duration alone could move the end too.
    const int64_t delay = std::min(lacking, held_->pts - held_->dts);
    held_->dts += delay;
    held_->duration += lacking - delay;
    return std::move(held_);
}

}  // namespace warp264::media
