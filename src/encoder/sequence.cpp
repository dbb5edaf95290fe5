#include "encoder/sequence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace warp264::encoder {
namespace {

// What demanding footage would take at its peaks. Rate control keeps within the level in any case; this chooses a
// level at which it will seldom have to.
double likely_peak_bitrate(const Settings& settings) {
    if (settings.max_bitrate || settings.constant_bitrate) return 0;
    constexpr double bits_per_pixel = 0.6;      // at CRF 23 and 30 frames a second
    constexpr double least_pixels = 352 * 288;  // Small pictures are dense.
    const double pixels = std::max(1.0 * settings.format.width * settings.format.height, least_pixels);
    const auto at_crf = [&](double crf) {
        return pixels * bits_per_pixel * std::sqrt(30 / settings.frame_seconds()) * std::exp2((23 - crf) / 7);
    };
    if (!settings.bitrate) return at_crf(settings.qps ? settings.qps->p : settings.crf);
    // An average may be spent in bursts, which get room as far as the level that is usual for the size.
    const auto average = double(*settings.bitrate);
    const double usual = std::max({1.25 * average, std::min(4 * average, at_crf(23)), at_crf(28)});
    if (!settings.has_large_bursts) return usual;
    const h264::Level& plays_everywhere = *std::ranges::find(h264::levels(), 41, &h264::Level::idc);
    return std::max(usual, std::min(8 * average, double(plays_everywhere.max_bitrate(settings.profile))));
}

// What the level cannot hold, or null.
const char* rate_misfit(const h264::Level& level, const Settings& settings) {
    if (std::max(settings.bitrate, settings.max_bitrate) > level.max_bitrate(settings.profile)) return "this bitrate";
    if (settings.buffer_bits > level.max_buffer_bits(settings.profile)) return "a buffer of this size";
    return nullptr;
}

const char* misfit(const h264::Level& level, const Settings& settings, int buffered_frames) {
    if (!level.holds_pictures(settings.format, buffered_frames)) return "pictures of this size";
    if (!level.holds_frame_rate(settings.format)) return "so many of these pictures a second";
    return rate_misfit(level, settings);
}

h264::Level choose_level(const Settings& settings, int buffered_frames) {
    for (const h264::Level& level : h264::levels()) {
        const char* const problem = misfit(level, settings, buffered_frames);
        if (level.idc == settings.level && problem != nullptr)
            throw std::invalid_argument(
                fmt::format("level {}.{} does not allow {}", level.idc / 10, level.idc % 10, problem));
        if (settings.level
                ? level.idc == settings.level
                : problem == nullptr && likely_peak_bitrate(settings) <= double(level.max_bitrate(settings.profile)))
            return level;
    }
    return h264::levels().back();  // Only the frame rate can be beyond it, and a decoder need not play in real time.
}

// A lone frame takes a step for each column and two for each row of a slice, and its slices are coded side by side.
int rows_per_slice(const Settings& settings) {
    constexpr int low_delay_rows = 9;
    const int rows = h264::Grid::covering(settings.format.width, settings.format.height).rows;
    const int slices = settings.slices.value_or(settings.max_delay == 0 ? (rows - 1) / low_delay_rows + 1 : 1);
    return (rows - 1) / slices + 1;
}

}  // namespace

h264::Sequence choose_sequence(const Settings& settings, const Effort& effort, const GopPlanner& planner) {
    return {settings.format,           settings.profile,        choose_level(settings, planner.buffered_frames()),
            planner.buffered_frames(), planner.reorder_depth(), effort.modes[0].chroma_qp_offset,
            rows_per_slice(settings)};
}

h264::Sequence choose_sequence(const Settings& settings) {
    const Effort effort = effort_for(settings.preset, settings.tune);
    return choose_sequence(settings, effort, GopPlanner(settings.most_b_frames(), effort.references));
}

Settings with_bitrate(Settings settings, const h264::Level& level, const BitrateChange& change) {
    if (!settings.bitrate) throw std::invalid_argument("only a stream that has a bitrate can change it");
    const double factor = double(change.bitrate) / double(*settings.bitrate);
    const auto scaled = [&](std::optional<int64_t> limit) {
        return limit ? std::optional<int64_t>(std::llround(factor * double(*limit))) : std::nullopt;
    };
    settings.bitrate = change.bitrate;
    settings.max_bitrate = change.max_bitrate ? change.max_bitrate : scaled(settings.max_bitrate);
    settings.buffer_bits = change.buffer_bits ? change.buffer_bits : scaled(settings.buffer_bits);
    validate_choices(settings);
    if (const char* const problem = rate_misfit(level, settings))
        throw std::invalid_argument(
            fmt::format("the stream's level, {}.{}, does not allow {}: it holds {} bits a second and a buffer of {}",
                        level.idc / 10, level.idc % 10, problem, level.max_bitrate(settings.profile),
                        level.max_buffer_bits(settings.profile)));
    return settings;
}

}  // namespace warp264::encoder
