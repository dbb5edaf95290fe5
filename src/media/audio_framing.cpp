#include "media/audio_framing.hpp"

#include <algorithm>
#include <span>

#include "media/ffmpeg.hpp"
extern "C" {
#include <libavcodec/ac3_parser.h>
#include <libavcodec/adts_parser.h>
#include <libavutil/crc.h>
}

namespace warp264::media {
namespace {

bool is_adts_frame(std::span<const uint8_t> bytes) {
    constexpr size_t longest_header = 9;
    uint32_t samples = 0;
    uint8_t blocks = 0;
    if (bytes.size() <= longest_header || av_adts_header_parse(bytes.data(), &samples, &blocks) < 0) return false;
    const bool has_checksum = (bytes[1] & 1) == 0;
    return blocks == 1 || !has_checksum;  // FFmpeg cannot unpack the remaining case.
}

// Each frame ends in a checksum that makes the CRC of all but its sync word zero.
bool are_ac3_frames(std::span<const uint8_t> bytes) {
    do {
        uint8_t version = 0;
        uint16_t size = 0;
        if (av_ac3_parse_header(bytes.data(), bytes.size(), &version, &size) < 0 || size > bytes.size()) return false;
        if (av_crc(av_crc_get_table(AV_CRC_16_ANSI), 0, bytes.data() + 2, size - 2) != 0) return false;
        bytes = bytes.subspan(size);
    } while (std::ranges::any_of(bytes, std::identity()));  // Zeros may pad the last frame.
    return true;
}

}  // namespace

bool is_well_framed(const AVCodecParameters& codec, const AVPacket& packet) {
    const std::span<const uint8_t> bytes(packet.data, packet.size);
    if (codec.codec_id == AV_CODEC_ID_AAC) return codec.extradata_size > 0 || is_adts_frame(bytes);
    if (codec.codec_id == AV_CODEC_ID_AC3 || codec.codec_id == AV_CODEC_ID_EAC3) return are_ac3_frames(bytes);
    return true;
}

}  // namespace warp264::media
