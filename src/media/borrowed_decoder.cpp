#include "media/borrowed_decoder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "media/ffmpeg.hpp"
#include "media/last_decoders.hpp"
#include "media/nvdec_status.hpp"

namespace warp264::media {
namespace {

// Padding is known by its time, which lies beyond any that an Input gives and counts the decoder's files.
constexpr int64_t first_padding_time = int64_t{1} << 62;
constexpr int most_paddings = 40;  // far more than a decoder holds back

namespace unit {
enum : int { slice = 1, idr = 5, sei = 6, delimiter = 9, filler = 12 };
}

// The parameter sets of MP4 and Matroska stand outside the stream, so that they can be compared.
bool can_share_decoders(const Track& track) {
    const AVCodecParameters& codec = *track.parameters;
    return codec.codec_id == AV_CODEC_ID_H264 && codec.extradata_size > 0 && codec.extradata[0] == 1;
}

// All that a decoder is told when it is opened.
std::string kind_of(const Track& track) {
    const AVCodecParameters& codec = *track.parameters;
    const std::initializer_list<int> numbers{codec.width,
                                             codec.height,
                                             codec.format,
                                             codec.video_delay,
                                             codec.field_order,
                                             codec.color_range,
                                             codec.color_primaries,
                                             codec.color_trc,
                                             codec.color_space,
                                             codec.chroma_location,
                                             codec.sample_aspect_ratio.num,
                                             codec.sample_aspect_ratio.den,
                                             track.time_base.numerator,
                                             track.time_base.denominator};
    return fmt::format("{} {} {}", fmt::join(numbers, " "), track.side_data,
                       fmt::join(codec.extradata, codec.extradata + codec.extradata_size, " "));
}

// Messages about colour and light stay in force in a decoder.
bool is_plain(const AVFrame& picture, const AVCodecParameters& declared) {
    const auto is_harmless = [](const AVFrameSideData* data) { return data->type == AV_FRAME_DATA_SEI_UNREGISTERED; };
    return !is_interlaced(picture) && !is_concealed(picture) && picture.color_trc == declared.color_trc &&
           std::all_of(picture.side_data, picture.side_data + picture.nb_side_data, is_harmless);
}

bool is_plain(const AVPacket& packet, const SeamFinder& splitter) {
    const auto is_harmless = [](std::span<const uint8_t> nal) {
        return is_one_of<int>(nal[0] & 31, {unit::slice, unit::idr, unit::sei, unit::delimiter, unit::filler});
    };
    return av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) == nullptr &&
           std::ranges::all_of(splitter.units_of(packet), is_harmless);
}

}  // namespace

BorrowedDecoder::BorrowedDecoder(const Track& track, DecoderShelf* shelf, Opener open)
    : track_(track),
      shelf_(can_share_decoders(track) ? shelf : nullptr),
      open_(std::move(open)),
      kind_(shelf_ != nullptr ? kind_of(track) : ""),
      splitter_(*track.parameters),
      decoder_(shelf_ != nullptr ? shelf_->take(kind_) : nullptr) {
    if (!decoder_) decoder_ = open_();
}

BorrowedDecoder::~BorrowedDecoder() {
    if (shelf_ == nullptr) retire(std::move(decoder_));
    if (!decoder_ || (has_begun_ && !push_out_the_rest())) return;
    if (decoder_->alarm.is_raised() || decoder_->codec->has_b_frames != track_.parameters->video_delay) return;
    if (has_begun_) ++decoder_->files;
    shelf_->put(kind_, std::move(decoder_));
}

// Only an IDR picture makes a decoder forget the pictures before it.
bool BorrowedDecoder::begin_with(const AVPacket& first) {
    const auto is_idr = [](std::span<const uint8_t> nal) { return (nal[0] & 31) == unit::idr; };
    if (std::ranges::any_of(splitter_.units_of(first), is_idr)) {
        padding_ = make_packet({first.data, size_t(first.size)});
        padding_->pts = first_padding_time + decoder_->files;
        return true;
    }
    DecoderShelf* const shelf = std::exchange(shelf_, nullptr);
    if (!is_used()) return true;
    std::unique_ptr<OpenDecoder> fresh = open_();
    if (!fresh) return false;
    shelf->put(kind_, std::exchange(decoder_, std::move(fresh)));
    return true;
}

int BorrowedDecoder::send_padding() {
    return ++paddings_sent_ > most_paddings ? AVERROR_BUG : avcodec_send_packet(decoder_->codec.get(), padding_.get());
}

int BorrowedDecoder::send(const AVPacket* packet) {
    if (packet == nullptr && !has_begun_) shelf_ = nullptr;
    if (packet == nullptr && (shelf_ != nullptr || paddings_sent_ > 0)) return send_padding();
    if (shelf_ != nullptr && !std::exchange(has_begun_, true) && !begin_with(*packet)) return AVERROR(ENOMEM);
    if (shelf_ != nullptr && !is_plain(*packet, splitter_)) shelf_ = nullptr;
    if (packet != nullptr && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) ++pictures_due_;
    const int status = avcodec_send_packet(decoder_->codec.get(), packet);
    if (status < 0) shelf_ = nullptr;
    return status;
}

// libavcodec chooses a picture's time by how sound all earlier ones were. If they rise, a new decoder takes them.
int BorrowedDecoder::examine(AVFrame& picture) {
    --pictures_due_;
    const bool is_in_order = picture.pts > std::exchange(latest_time_, picture.pts);
    if (!is_in_order || !is_plain(picture, *track_.parameters)) shelf_ = nullptr;
    if (!is_used()) return 0;
    picture.best_effort_timestamp = picture.pts;
    return is_in_order ? 0 : AVERROR_INVALIDDATA;
}

int BorrowedDecoder::receive(AVFrame& picture) {
    if (is_used() && !has_begun_ && shelf_ != nullptr) return AVERROR(EAGAIN);
    while (!has_ended_) {
        int status = avcodec_receive_frame(decoder_->codec.get(), &picture);
        // What NVDEC conceals depends on what it has decoded before, which may be another run or another file.
        has_met_damage_ = status == 0 && nvdec_has_met_damage(picture);
        if (has_met_damage_) status = AVERROR_INVALIDDATA;
        if (status < 0 && status != AVERROR(EAGAIN)) shelf_ = nullptr;
        if (status < 0) return status;
        if (picture.pts < first_padding_time) return examine(picture);
        has_ended_ = picture.pts == first_padding_time + decoder_->files;
        av_frame_unref(&picture);
    }
    if (pictures_due_ == 0) return AVERROR_EOF;
    shelf_ = nullptr;
    return AVERROR_INVALIDDATA;  // A flush might have given more.
}

// For a file that was not read to its end.
bool BorrowedDecoder::push_out_the_rest() {
    const Handle<AVFrame> picture(av_frame_alloc());
    for (int status = 0; picture && shelf_ != nullptr && status >= 0;) {
        status = receive(*picture);
        if (status == AVERROR_EOF) return shelf_ != nullptr;
        if (status == AVERROR(EAGAIN)) status = send_padding();
    }
    return false;
}

}  // namespace warp264::media
