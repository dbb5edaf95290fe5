#include "job/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "h264/level.hpp"
#include "media/byte_stream.hpp"

namespace warp264::job {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 3> preset_names{"fast", "medium", "slow"};
constexpr std::array<std::string_view, 3> tune_names{"visual", "psnr", "ssim"};
constexpr std::array<std::string_view, 5> encoder_names{"warp", "x264", "nvenc", "qsv", "copy"};
constexpr std::array<std::string_view, 4> format_names{"mp4", "mkv", "ts", "h264"};

constexpr std::array<std::string_view, 3> profile_names{"baseline", "main", "high"};
constexpr std::array profiles{h264::Profile::baseline, h264::Profile::main, h264::Profile::high};

constexpr double latest_time = 1e7;   // seconds
constexpr int64_t least_size = 1000;  // bytes
constexpr double mebibyte = 1 << 20;
constexpr double least_gpu_memory = 256 * mebibyte;
constexpr double most_gpu_memory = mebibyte * mebibyte;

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

// A number with k, M or G for powers of 1000.
std::optional<int64_t> parse_amount(std::string_view text) {
    const bool is_kilo = text.ends_with('k') || text.ends_with('K');
    const double unit = text.ends_with('G') ? 1e9 : text.ends_with('M') ? 1e6 : is_kilo ? 1e3 : 1;
    const auto number = parse_number<double>(text.substr(0, text.size() - (unit > 1 ? 1 : 0)));
    if (!number || !(std::abs(*number * unit) < 1e18)) return std::nullopt;
    return std::llround(*number * unit);
}

// The encoder owns the valid ranges, and they hold whichever encoder runs.
void validate_settings(const Options& options) {
    try {
        encoder::validate_choices(settings_for(options, {}));
    } catch (const std::invalid_argument& error) {
        throw UsageError(error.what());
    }
}

void validate_cut(const Options& options) {
    for (const auto& [option, time] : {std::pair("start", options.start), std::pair("end", options.end)})
        if (time && !(*time >= 0 && *time <= latest_time))
            refuse(option, fmt::format("from 0 to {:.0f} seconds", latest_time), fmt::to_string(*time));
    if (options.end && *options.end <= options.start.value_or(0)) throw UsageError("end must be later than start");
}

void validate_gpu_memory(int64_t bytes) {
    const auto size = static_cast<double>(bytes);
    if (size < least_gpu_memory || size > most_gpu_memory)
        refuse("gpu-memory", "from 256M to 1024G", fmt::format("{:g}M", size / mebibyte));
}

void validate_size(const Options& options) {
    if (options.size < least_size) refuse("size", "1k or more", fmt::to_string(options.size.value_or(0)));
    if (options.crf || options.bitrate) throw UsageError("size sets the bitrate, so it takes no crf or bitrate");
    if (media::is_standard_stream(options.input) || media::is_standard_stream(options.output))
        throw UsageError("size may take several passes, so the input and the output must be files, not pipes");
}

void validate_for_encoder(const Options& options) {
    const bool fixed_function = options.encoder == EncoderKind::nvenc || options.encoder == EncoderKind::qsv;
    if (fixed_function && options.tune != encoder::Tune::visual)
        throw UsageError("tune works only with the encoders warp and x264");
    if (options.encoder == EncoderKind::qsv && options.max_bitrate && !options.bitrate && !options.size)
        throw UsageError("the encoder qsv takes maxrate only with bitrate or size");
}

void validate_copy(const Options& options) {
    const Options plain;
    const bool sets_rate = options.crf || options.bitrate || options.size || options.max_bitrate ||
                           options.buffer_bits || options.constant_bitrate;
    const bool sets_stream = options.keyframe_interval || options.b_frames || options.level || options.profile;
    if (sets_rate || sets_stream || options.preset != plain.preset || options.tune != plain.tune)
        throw UsageError("the encoder copy leaves the video as it is, so it takes no crf or other option of encoding");
    if (options.start || options.end)
        throw UsageError("start and end cut on the frame, which the encoder copy cannot do");
}

}  // namespace

double parse_crf(std::string_view text) {
    const auto crf = parse_number<double>(text);
    if (!crf || !std::isfinite(*crf))
        refuse("crf", fmt::format("a number from {} to {}", encoder::min_crf, encoder::max_crf), text);
    return *crf;
}

int64_t parse_bits(std::string_view option, std::string_view text) {
    const auto bits = parse_amount(text);
    if (!bits) refuse(option, "a number of bits, such as 800k or 4M", text);
    return *bits;
}

int64_t parse_size(std::string_view text) {
    const auto bytes = parse_amount(text);
    if (!bytes) refuse("size", "a number of bytes, such as 700M or 4.7G", text);
    return *bytes;
}

int parse_frames(std::string_view option, std::string_view text) {
    const auto frames = parse_number<int>(text);
    if (!frames) refuse(option, "a whole number of frames", text);
    return *frames;
}

int parse_level(std::string_view text) {
    for (const h264::Level& level : h264::levels())
        if (parse_number<double>(text) == level.idc / 10.0) return level.idc;
    std::vector<double> names;
    for (const h264::Level& level : h264::levels()) names.push_back(level.idc / 10.0);
    refuse("level", fmt::format("one of {:g}", fmt::join(names, ", ")), text);
}

h264::Profile parse_profile(std::string_view text) {
    return profiles[parse_name<size_t>("profile", profile_names, text)];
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

media::Container parse_format(std::string_view text) {
    return parse_name<media::Container>("format", format_names, text);
}

double parse_time(std::string_view option, std::string_view text) {
    double seconds = 0;
    std::string_view rest = text;
    for (int fields = 0; fields < 3; ++fields) {
        const size_t colon = rest.find(':');
        const bool is_last = colon == std::string_view::npos;
        const auto field = parse_number<double>(rest.substr(0, colon));
        if (!field || std::signbit(*field) || (fields > 0 && *field >= 60) ||
            (!is_last && *field != std::floor(*field)))
            break;
        seconds = 60 * seconds + *field;
        if (is_last) return seconds;
        rest.remove_prefix(colon + 1);
    }
    refuse(option, "a time from 0 on, such as 90, 1:30.5 or 1:02:03", text);
}

int64_t parse_gpu_memory(std::string_view text) {
    const double unit = text.ends_with('G') ? 1024 * mebibyte : text.ends_with('M') ? mebibyte : 0;
    const auto number = unit > 0 ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
    if (!number || !(std::abs(*number * unit) < 1e18)) refuse("gpu-memory", "a size from 256M to 1024G", text);
    return std::llround(*number * unit);
}

media::Container container_of(const Options& options) {
    if (options.format) return *options.format;
    if (media::is_standard_stream(options.output)) return media::Container::mp4;
    std::string extension = options.output.extension().string();
    std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
    if (extension == ".mp4" || extension == ".m4v") return media::Container::mp4;
    if (extension == ".mkv") return media::Container::mkv;
    if (extension == ".ts") return media::Container::ts;
    if (extension == ".h264" || extension == ".264") return media::Container::h264;
    refuse("without a format, the output", "a name that ends in .mp4, .m4v, .mkv, .ts, .h264 or .264",
           options.output.string());
}

std::string input_name(const Options& options) {
    return media::is_standard_stream(options.input) ? "standard input" : options.input.string();
}

std::string output_name(const Options& options) {
    return media::is_standard_stream(options.output) ? "standard output" : options.output.string();
}

media::Cut cut_of(const Options& options) {
    return {options.start > 0 ? *options.start : -media::Cut::never, options.end.value_or(media::Cut::never)};
}

encoder::Settings settings_for(const Options& options, const h264::VideoFormat& format) {
    encoder::Settings settings;
    settings.format = format;
    settings.preset = options.preset;
    settings.tune = options.tune;
    settings.crf = options.crf.value_or(settings.crf);
    settings.bitrate = options.bitrate;
    settings.max_bitrate = options.max_bitrate;
    settings.buffer_bits = options.buffer_bits;
    settings.constant_bitrate = options.constant_bitrate;
    settings.keyframe_interval = options.keyframe_interval.value_or(settings.keyframe_interval);
    settings.b_frames = options.b_frames;
    settings.level = options.level;
    settings.profile = options.profile.value_or(settings.profile);
    return settings;
}

void validate(const Options& options) {
    if (options.input.empty()) throw UsageError("the input has no name");
    if (options.output.empty()) throw UsageError("the output has no name");
    container_of(options);
    validate_cut(options);
    if (options.gpu_memory) validate_gpu_memory(*options.gpu_memory);
    if (options.encoder == EncoderKind::copy) validate_copy(options);
    if (options.crf && options.bitrate) throw UsageError("give either crf or bitrate, not both");
    if (options.size) validate_size(options);
    validate_for_encoder(options);
    validate_settings(options);
}

}  // namespace warp264::job
