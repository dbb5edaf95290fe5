#include "cli/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace warp264::cli {
namespace {

// The bytes of the first character, or 0 if it is malformed or a control.
size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    const size_t length = std::countl_one(lead);
    if (length < 2 || length > 4 || length > text.size()) return 0;
    char32_t code = lead & (0x7f >> length);
    for (const unsigned char next : text.substr(1, length - 1)) {
        if (next >> 6 != 2) return 0;
        code = code << 6 | (next & 0x3f);
    }
    const char32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;  // below 0xa0 are more controls
    const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code >= least && !reorders_text ? length : 0;
}

}  // namespace

std::string clock_time(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string file_size(uintmax_t bytes) {
    const auto size = static_cast<double>(bytes);
    if (size < 1e6) return fmt::format("{:.1f} kB", size / 1e3);
    return size < 1e9 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

std::string speed(double fps) { return fmt::format("{:.{}f} fps", fps, fps < 100 ? 1 : 0); }

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length > 0)
            result += text.substr(0, length);
        else
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string progress_line(const job::Progress& progress, int columns) {
    std::string line = fmt::format("{} frames, {}", progress.frames, speed(progress.fps()));
    if (progress.fraction) {
        const double done = *progress.fraction;
        if (const auto left = progress.seconds_left()) line += fmt::format(", {} left", clock_time(*left));
        const int width = std::clamp(columns - (progress.pass > 1 ? 59 : 52), 4, 40);
        const std::string bar(static_cast<size_t>(done * width), '#');
        line = fmt::format("[{:.<{}}] {:3}% {}", bar, width, static_cast<int>(100 * done), line);
    }
    if (progress.pass > 1) line = fmt::format("pass {} {}", progress.pass, line);
    return line.substr(0, columns - 1);  // A line that wraps cannot be drawn over.
}

std::string summary_line(const job::Options& options, const job::Report& report) {
    const std::string passes = report.passes > 1 ? fmt::format(" in {} passes", report.passes) : "";
    return fmt::format("{}: decoder {}, encoder {}, device {} ({}), {} frames{} at {}, {}", job::output_name(options),
                       report.decoder, report.encoder, report.device, report.device_name, report.frames, passes,
                       speed(report.fps()), file_size(report.bytes));
}

}  // namespace warp264::cli
