#include "media/comeback.hpp"

#include <utility>

#include "media/ffmpeg.hpp"

namespace warp264::media {

void Comeback::follow(const AVPacket& packet) {
    constexpr int most_packets = 128;  // far more than a decoder holds back
    const bool is_seam = seams_.is_seam(packet);
    if (seam_ && ++seam_->count > most_packets) seam_.reset();
    if (seam_) {
        seam_->packets.keep(own(av_packet_clone(&packet)));
    } else if (is_seam && sound_pictures_ >= sound_pictures_first) {
        seam_ = {packet.pts, {}};
        seam_->packets.keep(seams_.with_preamble(packet));
    }
}

void Comeback::note_damage() {
    sound_pictures_ = 0;
    seam_.reset();
}

std::optional<ReplayBuffer> Comeback::packets_from(const AVFrame& picture) {
    if (sound_pictures_) ++*sound_pictures_;
    if (!seam_ || picture.pts != seam_->time) return std::nullopt;
    sound_pictures_.reset();
    shown_until_ = seam_->time;
    ReplayBuffer packets = std::move(seam_->packets);
    seam_.reset();
    return packets;
}

bool Comeback::was_shown(const AVFrame& picture) {
    if (picture.pts >= shown_until_) shown_until_.reset();
    return shown_until_.has_value();
}

}  // namespace warp264::media
