// One file's use of a decoder that may have served other files, and may serve more. Private to src/media.
//
// libavcodec sets up NVDEC anew after a flush. So the last pictures are pushed out with copies of the file's first IDR
// picture instead, and the decoder sees all its files as one stream. Only plain H.264 goes that way: with anything that
// could leave a trace in the decoder, it is flushed and closed as usual.
#pragma once
#include <functional>

#include "media/decoder_shelf.hpp"
#include "media/seam_finder.hpp"
#include "media/track.hpp"

namespace warp264::media {

class BorrowedDecoder {
public:
    using Opener = std::function<std::unique_ptr<OpenDecoder>()>;  // gives null if there is no such decoder

    // Without a shelf, it is an ordinary decoder.
    BorrowedDecoder(const Track& track, DecoderShelf* shelf, Opener open);
    ~BorrowedDecoder();
    BorrowedDecoder(const BorrowedDecoder&) = delete;
    BorrowedDecoder& operator=(const BorrowedDecoder&) = delete;

    explicit operator bool() const { return decoder_ != nullptr; }
    OpenDecoder* operator->() const { return decoder_.get(); }

    // As avcodec_send_packet and avcodec_receive_frame. They fail where a new decoder might give other pictures.
    int send(const AVPacket* packet);
    int receive(AVFrame& picture);

    // Whether `receive` has failed because NVDEC found an error in the data.
    [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

private:
    bool begin_with(const AVPacket& first);
    int send_padding();
    int examine(AVFrame& picture);
    bool push_out_the_rest();
    [[nodiscard]] bool is_used() const { return decoder_->files > 0; }

    const Track& track_;
    DecoderShelf* shelf_;  // null once the decoder is not to be kept
    Opener open_;
    std::string kind_;
    SeamFinder splitter_;
    std::unique_ptr<OpenDecoder> decoder_;
    Handle<AVPacket> padding_;
    int paddings_sent_ = 0;
    int64_t pictures_due_ = 0;
    int64_t latest_time_ = INT64_MIN;
    bool has_begun_ = false;
    bool has_ended_ = false;
    bool has_met_damage_ = false;
};

}  // namespace warp264::media
