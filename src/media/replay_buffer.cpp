#include "media/replay_buffer.hpp"

#include <algorithm>

#include "media/ffmpeg.hpp"

namespace warp264::media {

void ReplayBuffer::keep(Handle<AVPacket> data) {
    bytes_ += sizeof(AVPacket) + data->size;
    packets_.push_back(std::move(data));
}

Handle<AVPacket> ReplayBuffer::take() {
    if (packets_.empty()) return nullptr;
    Handle<AVPacket> data = std::move(packets_.front());
    packets_.pop_front();
    bytes_ -= sizeof(AVPacket) + data->size;
    return data;
}

// Once a key frame has been shown, no picture that is still to come depends on a packet before it.
void ReplayBuffer::note(const AVFrame& picture) {
    ++shown_;
    if (!is_key(picture)) return;
    const auto key = std::find_if(packets_.begin() + (starts_with_key_ ? 1 : 0), packets_.end(), [&](const auto& data) {
        return (data->flags & AV_PKT_FLAG_KEY) != 0 && data->pts == picture.pts;
    });
    if (key == packets_.end()) return;
    for (auto obsolete = key - packets_.begin(); obsolete > 0; --obsolete) take();
    starts_with_key_ = true;
    shown_ = 1;
}

bool ReplayBuffer::was_shown(const AVFrame& picture) {
    if (starts_with_key_ && !is_key(picture)) return true;  // An open GOP shows some frames before its key frame.
    starts_with_key_ = false;
    if (shown_ == 0) return false;
    --shown_;
    return true;
}

}  // namespace warp264::media
