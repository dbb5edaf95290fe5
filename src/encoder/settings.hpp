#pragma once
#include <cstdint>
#include <memory>
#include <optional>

#include "h264/video_format.hpp"

namespace warp264::encoder {

enum class Preset { fast, medium, slow };
enum class Tune { visual, psnr, ssim };

inline constexpr double min_crf = 1;
inline constexpr double max_crf = 51;
inline constexpr int max_b_frames = 7;
inline constexpr int longest_delay = 255;

struct FixedQps {
    int i, p, b;
    bool operator==(const FixedQps&) const = default;
};

struct QpRange {
    int least, most;
    bool operator==(const QpRange&) const = default;
};

// What one pass over a video has learnt of it.
struct Survey;

// Equal settings and pictures give equal bytes on every device.
struct Settings {
    h264::VideoFormat format;
    h264::Ratio time_base{0, 1};  // The caller's unit of time, in seconds. Without it, frames count as equally long.
    Preset preset = Preset::medium;
    Tune tune = Tune::visual;
    h264::Profile profile = h264::Profile::high;
    std::optional<int> level;     // level_idc: 41 is level 4.1. Unset, the lowest that holds the rest.
    int keyframe_interval = 250;  // at most, in frames
    std::optional<int> b_frames;  // At most, in a row. Unset, as many as the profile and the delay allow.
    std::optional<int>
        slices;  // In a frame, at most. Unset, one, or with a `max_delay` of 0 one for every 9 rows of macroblocks.
    bool keyframes_at_cuts = true;        // where the delay lets the encoder see one
    bool repeats_parameter_sets = false;  // in the packet of each keyframe
    bool with_delimiters = false;         // An access unit delimiter starts each packet.

    // The most pictures that may lack their packet when Encoder::send returns: with 0, each picture gives its packet at
    // once. Unset, the encoder holds hundreds, which is the fastest and takes the fewest bits.
    std::optional<int> max_delay;
    // Of that delay, the pictures to see beyond a group of B-frames before it is coded. What neither takes lets frames
    // be coded side by side. Unset, a share of what the B-frames leave.
    std::optional<int> lookahead;

    double crf = 23;
    // Where all blocks are alike, their QPs round up at one CRF, and the size jumps. This spreads that over a step.
    bool dithers_crf = false;
    std::optional<FixedQps> qps;           // For every block. Replaces `crf`, and needs `max_delay`.
    std::optional<QpRange> qp_range;       // For each frame's mean, unless the buffer needs more. Needs `max_delay`.
    std::optional<int64_t> bitrate;        // Bits a second, on average. Replaces `crf`.
    int64_t expected_frames = 0;           // Lets a bitrate be met more closely. 0 if unknown; it may be wrong.
    std::shared_ptr<const Survey> survey;  // From a pass over the same pictures: meets it more closely still.
    bool has_large_bursts = false;         // Most of the bits belong in a few moments, for which the level leaves room.
    // For a short clip of just `expected_frames`: all are held, tried, and then coded at one quality. It is quicker
    // than steering by sizes as they come, and may miss the bitrate by a few percent. Needs an unbounded delay and no
    // cap.
    bool rehearses_whole_clip = false;

    // A decoder's buffer of `buffer_bits` that fills at `max_bitrate` never runs dry. Unset, the level's limits hold.
    std::optional<int64_t> max_bitrate;
    std::optional<int64_t> buffer_bits;
    bool constant_bitrate = false;  // The buffer fills at `bitrate`, and filler keeps it from running over.
                                    // It then holds a second by default, or a quarter with a `max_delay` of 0.

    // Bytes of device memory. It changes the speed, never the result. Unset, it follows from what is free.
    std::optional<int64_t> memory_budget;
    int64_t memory_beside = 0;  // what the rest of the job takes, for which an unset budget leaves room

    [[nodiscard]] int most_b_frames() const;
    [[nodiscard]] double frame_seconds() const {
        return double(format.frame_rate.denominator) / format.frame_rate.numerator;
    }
};

// The part of `validate` that can be checked before the video's format is known.
void validate_choices(const Settings& settings);

// Throws std::invalid_argument, naming the setting and its valid range.
void validate(const Settings& settings);

}  // namespace warp264::encoder
