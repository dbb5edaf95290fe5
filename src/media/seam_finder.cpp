#include "media/seam_finder.hpp"

#include <cstring>
#include <utility>

#include "media/ffmpeg.hpp"

namespace warp264::media {
namespace {

constexpr std::array<uint8_t, 3> start_code{0, 0, 1};
constexpr size_t most_parameter_sets = 64;  // of one kind
constexpr size_t most_reordering = 32;

namespace h264_unit {
enum : int { idr = 5, sps = 7, pps = 8 };
}
namespace hevc_unit {
enum : int { idr_with_leading = 19, cra = 21, vps = 32, pps = 34, end_of_sequence = 36, end_of_stream = 37 };
}

namespace av1_unit {
enum : int { sequence_header = 1, frame_header = 3, frame = 6 };
}

size_t length_bytes_of(const AVCodecParameters& codec) {
    const int place = codec.codec_id == AV_CODEC_ID_H264 ? 4 : 21;  // in avcC or hvcC
    const uint8_t* data = codec.extradata;
    const bool has_lengths = codec.extradata_size > place && (data[0] != 0 || data[1] != 0 || data[2] > 1);
    return has_lengths ? (data[place] & 3) + 1 : 0;
}

// After the frame marker and the profile come show_existing_frame and frame_type. Profile 3 is not for NVDEC.
bool is_vp9_key_frame(const AVPacket& packet) {
    return packet.size > 0 && (packet.data[0] & 0xcc) == 0x80 && (packet.data[0] & 0x30) != 0x30;
}

// Takes a number in LEB128 from the front.
uint64_t take_number(SeamFinder::Unit& bytes) {
    uint64_t number = 0;
    for (int shift = 0, byte = 0x80; byte >= 0x80 && shift < 56 && !bytes.empty(); shift += 7) {
        byte = bytes.front();
        number |= uint64_t(byte & 0x7f) << shift;
        bytes = bytes.subspan(1);
    }
    return number;
}

// A sequence header and then a key frame that is shown at once, which replaces all references.
bool is_av1_key_frame(const AVPacket& packet) {
    constexpr int has_layers = 4, has_size = 2, reduced_still_picture_header = 8, shown_key_frame = 1;
    bool has_header = false;
    for (SeamFinder::Unit rest(packet.data, packet.size); !rest.empty();) {
        const int type = rest[0] >> 3 & 15;
        if ((rest[0] & (has_layers | has_size)) != has_size) return false;
        rest = rest.subspan(1);
        const uint64_t size = take_number(rest);
        if (size > rest.size()) return false;
        if (size == 0) continue;
        if (type == av1_unit::sequence_header) has_header = (rest[0] & reduced_still_picture_header) == 0;
        if (type == av1_unit::frame_header || type == av1_unit::frame)
            return has_header && rest[0] >> 4 == shown_key_frame;
        rest = rest.subspan(size);
    }
    return false;
}

}  // namespace

SeamFinder::SeamFinder(const AVCodecParameters& codec)
    : codec_(codec.codec_id),
      length_bytes_(length_bytes_of(codec)),
      declared_reordering_(codec.video_delay),
      has_more_(is_one_of(codec.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9, AV_CODEC_ID_AV1})) {}

// Whether the packet is shown after all before it, by times that are sound.
bool SeamFinder::follow_times(const AVPacket& packet) {
    const auto later = std::ranges::count_if(recent_times_, [&](int64_t time) { return time > packet.pts; });
    seen_reordering_ = std::max(seen_reordering_, static_cast<int>(later));
    recent_times_.push_back(packet.pts);
    if (recent_times_.size() > most_reordering) recent_times_.pop_front();
    // A decoder that learns late of reordering drops a picture, and each decoder would do so.
    if (packet.pts == AV_NOPTS_VALUE || seen_reordering_ > declared_reordering_) has_more_ = false;
    const bool is_latest = packet.pts > latest_time_;
    latest_time_ = std::max(latest_time_, packet.pts);
    // Some files give their B-frames' times in decoding order.
    return is_latest && (seen_reordering_ > 0 || declared_reordering_ == 0);
}

std::vector<SeamFinder::Unit> SeamFinder::units_of(const AVPacket& packet) const {
    std::vector<Unit> units;
    Unit rest(packet.data, packet.size);
    const auto before_start_code = [&] {
        const void* found = memmem(rest.data(), rest.size(), start_code.data(), start_code.size());
        return found != nullptr ? size_t(static_cast<const uint8_t*>(found) - rest.data()) : rest.size();
    };
    if (length_bytes_ == 0) rest = rest.subspan(before_start_code());
    for (const size_t prefix = length_bytes_ > 0 ? length_bytes_ : start_code.size(); rest.size() > prefix;) {
        size_t size = 0;
        for (const uint8_t byte : rest.first(length_bytes_)) size = size << 8 | byte;
        rest = rest.subspan(prefix);
        size = length_bytes_ > 0 ? std::min(size, rest.size()) : before_start_code();
        if (size > 0) units.push_back(rest.first(size));
        rest = rest.subspan(size);
    }
    return units;
}

void SeamFinder::remember(Unit parameter_set, size_t kind) {
    auto& sets = parameter_sets_[kind];
    std::erase_if(sets, [&](const auto& set) { return std::ranges::equal(set, parameter_set); });
    sets.emplace_back(parameter_set.begin(), parameter_set.end());
    if (sets.size() > most_parameter_sets) has_more_ = false;
}

bool SeamFinder::starts_afresh(Unit unit) {
    if (codec_ == AV_CODEC_ID_H264) {
        const int type = unit[0] & 31;
        if (type == h264_unit::sps || type == h264_unit::pps) remember(unit, 1 + type - h264_unit::sps);
        return type == h264_unit::idr;
    }
    const int type = unit[0] >> 1 & 63;
    if (type >= hevc_unit::vps && type <= hevc_unit::pps) remember(unit, type - hevc_unit::vps);
    if (type == hevc_unit::end_of_sequence || type == hevc_unit::end_of_stream) sequence_has_ended_ = true;
    if (type >= hevc_unit::vps) return false;
    // After the end of a sequence, or with no_output_of_prior_pics_flag, earlier pictures may never be shown.
    const bool drops_pictures =
        std::exchange(sequence_has_ended_, false) || unit.size() < 3 || (unit[2] & 0xc0) != 0x80;
    return type >= hevc_unit::idr_with_leading && type <= hevc_unit::cra && !drops_pictures;
}

bool SeamFinder::starts_afresh(const AVPacket& packet) {
    if (codec_ == AV_CODEC_ID_VP9) return is_vp9_key_frame(packet);
    if (codec_ == AV_CODEC_ID_AV1) return is_av1_key_frame(packet);
    bool is_fresh = false;
    for (const Unit unit : units_of(packet)) is_fresh |= starts_afresh(unit);
    return is_fresh;
}

bool SeamFinder::is_seam(const AVPacket& packet) {
    if (av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) has_more_ = false;
    if (!has_more_) return false;
    const bool is_latest = follow_times(packet);
    const bool is_fresh = starts_afresh(packet);
    return has_more_ && is_fresh && is_latest && (packet.flags & (AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT)) == 0;
}

void SeamFinder::append(std::vector<uint8_t>& bytes, Unit unit) const {
    if (length_bytes_ == 0) bytes.insert(bytes.end(), start_code.begin(), start_code.end());
    for (size_t place = length_bytes_; place-- > 0;) bytes.push_back(uint8_t(unit.size() >> 8 * place));
    bytes.insert(bytes.end(), unit.begin(), unit.end());
}

Handle<AVPacket> SeamFinder::with_preamble(const AVPacket& packet) const {
    std::vector<uint8_t> bytes;
    // Only at the start of a sequence does a decoder skip a CRA picture's leading pictures.
    constexpr std::array<uint8_t, 2> end_of_sequence{2 * hevc_unit::end_of_sequence, 1};
    if (codec_ == AV_CODEC_ID_HEVC) append(bytes, end_of_sequence);
    for (const auto& sets : parameter_sets_)
        for (const auto& set : sets) append(bytes, set);
    bytes.insert(bytes.end(), packet.data, packet.data + packet.size);
    auto whole = make_packet(bytes);
    check(av_packet_copy_props(whole.get(), &packet), "copy a packet");
    return whole;
}

}  // namespace warp264::media
