#include "job/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace warp264::job {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 3> preset_names{"fast", "medium", "slow"};
constexpr std::array<std::string_view, 3> tune_names{"visual", "psnr", "ssim"};
constexpr std::array<std::string_view, 4> encoder_names{"warp", "x264", "nvenc", "qsv"};

[[noreturn]] void refuse(std::string_view option, std::string_view accepted, std::string_view given) {
    throw UsageError(fmt::format("{} must be {}, not '{}'", option, accepted, given));
}

template <class Enum, size_t count>
Enum parse_name(std::string_view option, const std::array<std::string_view, count>& names, std::string_view text) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) refuse(option, fmt::format("one of {}", fmt::join(names, ", ")), text);
    return static_cast<Enum>(found - names.begin());
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
}

// The encoder owns the valid ranges, and they hold whichever encoder runs.
void validate_settings(const Options& options) {
    h264::VideoFormat any_format;
    any_format.width = 1920;
    any_format.height = 1080;
    try {
        encoder::validate(settings_for(options, any_format));
    } catch (const std::invalid_argument& error) {
        throw UsageError(error.what());
    }
}

}  // namespace

double parse_crf(std::string_view text) {
    const auto crf = parse_number<double>(text);
    if (!crf || !std::isfinite(*crf))
        refuse("crf", fmt::format("a number from {} to {}", encoder::min_crf, encoder::max_crf), text);
    return *crf;
}

int64_t parse_bitrate(std::string_view text) {
    const double unit = text.ends_with('M') ? 1e6 : text.ends_with('k') || text.ends_with('K') ? 1e3 : 1;
    const auto number = parse_number<double>(text.substr(0, text.size() - (unit > 1 ? 1 : 0)));
    if (!number || !(std::abs(*number * unit) < 1e18)) refuse("bitrate", "bits a second, such as 800k or 4M", text);
    return std::llround(*number * unit);
}

encoder::Preset parse_preset(std::string_view text) {
    return parse_name<encoder::Preset>("preset", preset_names, text);
}
encoder::Tune parse_tune(std::string_view text) { return parse_name<encoder::Tune>("tune", tune_names, text); }
EncoderKind parse_encoder(std::string_view text) { return parse_name<EncoderKind>("encoder", encoder_names, text); }
std::string_view name_of(EncoderKind kind) { return encoder_names[static_cast<size_t>(kind)]; }

DeviceChoice parse_device(std::string_view text) {
    constexpr std::string_view prefix = "cuda:";
    if (text == "cpu") return {};
    if (text == "cuda") return {0};
    const auto index = text.starts_with(prefix) ? parse_number<int>(text.substr(prefix.size())) : std::nullopt;
    if (!index || *index < 0) refuse("device", "cpu, cuda or cuda:N", text);
    return {index};
}

media::Container container_of(const Options& options) {
    std::string extension = options.output.extension().string();
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    if (extension == ".mp4" || extension == ".m4v") return media::Container::mp4;
    if (extension == ".mkv") return media::Container::mkv;
    refuse("the output", "a name that ends in .mp4, .m4v or .mkv", options.output.string());
}

encoder::Settings settings_for(const Options& options, const h264::VideoFormat& format) {
    encoder::Settings settings;
    settings.format = format;
    settings.preset = options.preset;
    settings.tune = options.tune;
    settings.crf = options.crf.value_or(settings.crf);
    settings.bitrate = options.bitrate;
    return settings;
}

void validate(const Options& options) {
    if (options.input.empty()) throw UsageError("the input has no name");
    container_of(options);
    if (options.crf && options.bitrate) throw UsageError("give either crf or bitrate, not both");
    const bool fixed_function = options.encoder == EncoderKind::nvenc || options.encoder == EncoderKind::qsv;
    if (fixed_function && options.tune != encoder::Tune::visual)
        throw UsageError("tune works only with the encoders warp and x264");
    validate_settings(options);
}

}  // namespace warp264::job
