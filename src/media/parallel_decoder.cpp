#include "media/parallel_decoder.hpp"

#include <chrono>

#include "media/ffmpeg.hpp"
#include "media/planes.hpp"

namespace warp264::media {
namespace {

using namespace std::chrono_literals;

constexpr int64_t most_packet_bytes = int64_t{96} << 20;
constexpr double most_seconds_ahead = 70;  // The sound waits in the muxer meanwhile.

// A live source keeps its reader waiting for longer than this, and reading ahead of it would only add delay.
constexpr auto slow_read = 8ms;

int64_t bytes_of(int pixel_format, int width, int height) {
    const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(AVPixelFormat(pixel_format));
    const int sample_bytes = format != nullptr && format->comp[0].depth > 8 ? 2 : 1;
    return std::max<int64_t>(int64_t{width} * height * sample_bytes * 3 / 2, 1);
}

double rate_of(const Track& track) {
    return is_positive(to_av(track.frame_rate)) ? std::min(av_q2d(to_av(track.frame_rate)), 60.0) : 25;
}

// With the decoders in step, half of what has been read waits as pictures.
int64_t packets_ahead(const Track& track, const ParallelDecoder::Plan& plan) {
    const int64_t pictures = plan.most_bytes / picture_bytes(track);
    return std::min<int64_t>(2 * pictures, std::llround(most_seconds_ahead * rate_of(track))) + 16;
}

}  // namespace

int64_t picture_bytes(const Track& track) { return bytes_of(track.parameters->format, track.width, track.height); }

ParallelDecoder::ParallelDecoder(const Track& track, std::function<Handle<AVPacket>()> packets, Opener open,
                                 const Plan& plan)
    : packets_(std::move(packets)),
      open_(std::move(open)),
      plan_(plan),
      most_packets_ahead_(packets_ahead(track, plan)),
      expected_packets_(std::llround(std::min(track.seconds.value_or(0), 1e6) * rate_of(track))),
      seams_(*track.parameters),
      board_(plan.most_bytes) {
    add_decoder(1);
    if (decoders_.empty()) ending_ = RunBoard::Ending::failed;
}

void ParallelDecoder::add_decoder(int open_runs) {
    std::unique_ptr<RunDecoder> opened = open_(open_runs);
    if (!opened) {
        plan_.most_decoders = decoders();
        return;
    }
    if (!decoders_.empty()) board_.give_up(plan_.decoder_bytes);
    RunDecoder& decoder = *decoders_.emplace_back(std::move(opened));
    crew_.start([this, &decoder] {
        while (decode_run(decoder)) continue;
    });
}

// Returns whether the decoder can take another run.
bool ParallelDecoder::decode_run(RunDecoder& decoder) {
    RunBoard::Cursor cursor = board_.claim();
    for (;;) {
        auto picture = own(av_frame_alloc());
        int status = decoder.receive(*picture);
        const bool has_picture = status == 0;
        if (status == AVERROR(EAGAIN)) {
            const Handle<AVPacket> packet = board_.next_packet(cursor);
            // NVDEC conceals damage in its own way, and the output must not depend on the decoder.
            const bool is_corrupt = packet && (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
            status = is_corrupt ? AVERROR_INVALIDDATA : decoder.send(packet.get());
        }
        const bool has_failed = decoder.has_failed(has_picture ? picture.get() : nullptr);
        if (status < 0 || has_failed) {
            using enum RunBoard::Ending;
            const auto failure = decoder.has_met_damage() ? damaged : failed;
            board_.end_run(cursor, status == AVERROR_EOF && !has_failed ? complete : failure);
            return false;
        }
        const auto verdict = has_picture ? board_.judge(cursor, *picture) : RunBoard::Verdict::drop;
        if (verdict == RunBoard::Verdict::drop) continue;
        if (verdict != RunBoard::Verdict::keep) return verdict == RunBoard::Verdict::leave;
        if (cursor.run == 0) std::call_once(first_picture_, [&] { frame_rate_ = from_av(decoder.codec().framerate); });
        const int64_t bytes = bytes_of(layout_of(*picture), picture->width, picture->height);
        board_.reserve(cursor, bytes);
        board_.put(cursor, decoder.detach(std::move(picture)), bytes);
    }
}

void ParallelDecoder::read_packet() {
    const auto start = std::chrono::steady_clock::now();
    Handle<AVPacket> packet = packets_();
    input_is_slow_ = std::chrono::steady_clock::now() - start > slow_read;
    packets_have_ended_ = !packet;
    if (!packet) return board_.end_packets();
    const bool starts_run = seams_.is_seam(*packet) && packets_read_ - run_start_ >= plan_.shortest_run;
    if (starts_run) run_start_ = packets_read_;
    ++packets_read_;
    Handle<AVPacket> joining = starts_run ? seams_.with_preamble(*packet) : nullptr;
    board_.add(std::move(packet), std::move(joining));
}

bool ParallelDecoder::may_read_ahead(const RunBoard::State& state) const {
    return !packets_have_ended_ && !(input_is_slow_ && state.has_picture) &&
           state.unshown_packets < most_packets_ahead_ && state.packet_bytes < most_packet_bytes;
}

bool ParallelDecoder::wants_decoder(const RunBoard::State& state) const {
    return decoders() < std::min(state.open_runs, plan_.most_decoders) &&
           std::max(packets_read_, expected_packets_) > decoders() * decoders() * plan_.opening_packets &&
           (decoders() < plan_.eager_decoders || waits_.mostly_waits());
}

Handle<AVFrame> ParallelDecoder::await_picture() {
    for (bool wait = false;;) {
        const RunBoard::State state = board_.look(wait);
        wait = false;
        ending_ = state.ending;
        if (ending_ != RunBoard::Ending::none) return nullptr;
        if (state.needs_packet || may_read_ahead(state))
            read_packet();
        else if (state.has_picture)
            return board_.take_picture();
        else if (wants_decoder(state))
            add_decoder(state.open_runs);
        else
            wait = true;
    }
}

Handle<AVFrame> ParallelDecoder::next() {
    Handle<AVFrame> picture;
    const auto asked = WaitMeter::Clock::now();
    if (!has_failed()) crew_.take_part([&] { picture = await_picture(); });
    waits_.note_picture(asked, WaitMeter::Clock::now());
    return picture;
}

}  // namespace warp264::media
