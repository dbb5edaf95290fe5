#include "media/video_source.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "media/colour.hpp"
#include "media/excerpt.hpp"
#include "media/limits.hpp"
#include "media/side_data.hpp"

namespace warp264::media {
namespace {

constexpr Ratio assumed_frame_rate{25, 1};

// A cut starts with the first frame in it, unless that comes more seconds later than this.
constexpr double longest_wait_for_a_frame = 0.1;

int even_size(int size) { return std::max(size & ~1, 2); }

Ratio pixel_aspect_of(const Track& track, const AVFrame& picture) {
    AVRational aspect =
        is_positive(to_av(track.pixel_aspect)) ? to_av(track.pixel_aspect) : picture.sample_aspect_ratio;
    if (!is_positive(aspect)) return {0, 1};
    av_reduce(&aspect.num, &aspect.den, aspect.num, aspect.den, UINT16_MAX);  // H.264's fields have 16 bits.
    return from_av(aspect);
}

void set_frame_rate(h264::VideoFormat& format, const Track& track, const AVFrame& picture, Ratio in_bitstream) {
    const AVRational declared = to_av(track.frame_rate), coded = to_av(in_bitstream);
    // Where each field has a packet of its own, the container counts fields.
    const bool counts_fields =
        is_interlaced(picture) && is_positive(coded) && std::abs(av_q2d(declared) / av_q2d(coded) - 2) < 0.01;
    if (is_positive(declared) && !counts_fields) {
        format.frame_rate = track.frame_rate;
        format.constant_frame_rate = track.constant_frame_rate;
    } else {
        format.frame_rate = is_positive(coded) ? in_bitstream : assumed_frame_rate;
        format.constant_frame_rate = !track.has_timestamps;
    }
}

int64_t estimate_frames(const Track& track, const Cut& cut, Ratio frame_rate) {
    if (track.counted_frames && track.has_timestamps) return *track.counted_frames;
    const double rate = av_q2d(to_av(frame_rate));
    const double whole =
        track.counted_frames ? static_cast<double>(*track.counted_frames) / rate : track.seconds.value_or(Cut::never);
    const double frames = (std::min(whole, cut.end) - cut.zero()) * rate;
    return frames > 0 && frames < 1e12 ? std::llround(frames) : 0;
}

}  // namespace

PacketSource video_packets(Input& input, const Cut& cut) {
    return [excerpt = std::make_shared<Excerpt>(input, cut)] {
        auto packet = excerpt->read();
        while (packet && packet->track != video_track) packet = excerpt->read();
        return packet;
    };
}

VideoSource::VideoSource(const Track& track, PacketSource packets, compute::Device& device, const Delivery& delivery,
                         Warnings& warnings)
    : cut_(delivery.cut),
      has_timestamps_(track.has_timestamps),
      warnings_(warnings),
      decoder_(track, std::move(packets), device, warnings, delivery.decoder_budget) {
    if (needs_dolby_vision(track))
        throw std::runtime_error("it is Dolby Vision profile 5, whose colours only a Dolby Vision player can show");
    auto first = decoder_.next();
    if (!first) throw std::runtime_error("it holds no frame that can be decoded");
    set_frame_rate(format_, track, *first, decoder_.bitstream_frame_rate());
    expected_frames_ = estimate_frames(track, cut_, format_.frame_rate);
    clock_.emplace(track.time_base, format_.frame_rate);
    skip_to_start(stamp(std::move(first)), delivery.start_option);
    prepare(track, device, delivery);
    if (delivery.filters.frame_rate) change_rate(delivery.filters);
}

double VideoSource::seconds(int64_t ticks) const { return to_seconds(ticks, clock_->time_base()); }

VideoSource::Timed VideoSource::stamp(Handle<AVFrame> picture) {
    if (!picture) return {};
    std::optional<int64_t> pts;
    if (has_timestamps_ && picture->best_effort_timestamp != AV_NOPTS_VALUE) pts = picture->best_effort_timestamp;
    const FrameTime time = clock_->next(pts, duration_of(*picture));
    return {std::move(picture), time};
}

void VideoSource::skip_to_start(Timed first, const char* option) {
    Timed before;
    while (first.picture && cut_.starts_after(seconds(first.time.pts)))
        before = std::exchange(first, stamp(decoder_.next()));
    const int64_t change = first.picture ? first.time.pts : before.time.pts + before.time.duration;
    const bool after_a_pause = seconds(change) > cut_.zero() + longest_wait_for_a_frame;
    origin_ = cut_.has_start() && !after_a_pause ? seconds(change) : cut_.zero();
    if (before.picture && after_a_pause) {  // As in a screen recording: the earlier frame is still on show.
        const int64_t start = to_ticks(origin_, clock_->time_base());
        waiting_.push_back({std::move(before.picture), {start, change - start}});
    }
    waiting_.push_back(std::move(first));
    if (!waiting_.front().picture) {
        const bool has_ended = seconds(change) < cut_.zero();
        throw std::runtime_error(fmt::format("its {} at {:.3f} s, before {}",
                                             has_ended ? "video ends" : "last frame starts",
                                             seconds(has_ended ? change : before.time.pts), option));
    }
    if (cut_.ends_by(seconds(waiting_.front().time.pts)))
        throw std::runtime_error("it has no frame from --start to --end");
}

void VideoSource::prepare(const Track& track, compute::Device& device, const Delivery& delivery) {
    const AVFrame& first = *waiting_.front().picture;
    check_picture_size(first.width, first.height);
    format_.width = even_size(first.width - static_cast<int>(first.crop_left));
    format_.height = even_size(first.height - static_cast<int>(first.crop_top));
    format_.pixel_aspect = pixel_aspect_of(track, first);
    format_.colour = as_sdr(colour_as_420(first));
    const picture::Orientation orientation = delivery.upright ? orientation_of(track) : picture::Orientation();
    const picture::FilterChain::Plan plan{format_, peak_nits_of(track, first), orientation, delivery.filters,
                                          delivery.overlay};
    conformer_.emplace(device, decoder_.stream(), plan);
    device_bytes_ = decoder_.device_bytes() + conformer_->filters().most_bytes();
    format_ = conformer_->filters().format();
}

void VideoSource::change_rate(const picture::Filters& filters) {
    const double old_rate = av_q2d(to_av(format_.frame_rate));
    cadence_.emplace(*filters.frame_rate, seconds(waiting_.front().time.pts), 1 / old_rate, filters.interpolate);
    expected_frames_ = Cadence::frames_in(static_cast<double>(expected_frames_) / old_rate, *filters.frame_rate);
    format_.frame_rate = *filters.frame_rate;
    format_.constant_frame_rate = true;
}

// The next frame of the cut, if there is one.
const VideoSource::Timed* VideoSource::peek() {
    if (waiting_.empty()) waiting_.push_back(stamp(decoder_.next()));
    auto& [picture, time] = waiting_.front();
    if (!picture || cut_.ends_by(seconds(time.pts))) return nullptr;
    if (seconds(time.pts + time.duration) > cut_.end + longest_wait_for_a_frame)
        time.duration = std::max<int64_t>(to_ticks(cut_.end, clock_->time_base()) - time.pts, 1);
    return &waiting_.front();
}

// Hands that frame to the filters.
Handle<AVFrame> VideoSource::take() {
    auto picture = std::move(waiting_.front().picture);
    waiting_.pop_front();
    if (av_frame_get_side_data(picture.get(), AV_FRAME_DATA_A53_CC) != nullptr)
        warnings_.add("the closed captions inside the video are left out");
    return conformer_->take(std::move(picture));
}

std::optional<Frame> VideoSource::next_at_new_rate() {
    const Timed* coming = peek();
    for (; coming != nullptr && cadence_->wants(seconds(coming->time.pts)); coming = peek()) {
        cadence_->accept(seconds(coming->time.pts), seconds(coming->time.pts + coming->time.duration));
        take();
    }
    if (coming == nullptr && cadence_->has_ended(cut_.end)) return std::nullopt;
    const auto [time, moment] = cadence_->advance();
    return conformer_->give(time, moment);
}

std::optional<Frame> VideoSource::next() {
    if (cadence_) return next_at_new_rate();
    const Timed* coming = peek();
    if (coming == nullptr) return std::nullopt;
    const FrameTime time = coming->time;
    auto pixels = take();
    Frame frame = conformer_->give(time, {seconds(time.pts)});
    frame.decoded = std::move(pixels);
    return frame;
}

}  // namespace warp264::media
