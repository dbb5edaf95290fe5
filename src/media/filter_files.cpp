#include "media/filter_files.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <optional>
#include <sstream>

#include "media/side_file.hpp"
#include "media/text_file.hpp"

namespace warp264::media {
namespace {

using picture::Lut;

constexpr uintmax_t most_bytes = 128'000'000;

std::vector<std::string> read_lines(const std::filesystem::path& path) {
    if (std::filesystem::file_size(ordinary_file(path)) > most_bytes)
        throw std::runtime_error(fmt::format("it is larger than {} MB", most_bytes / 1'000'000));
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category(), "cannot open it");
    // All that counts is ASCII. Titles and comments may be in any code page.
    return decode_lines((std::ostringstream() << file.rdbuf()).view(), "ISO-8859-1", "save it as UTF-8");
}

// Goes through the lines that hold more than a comment, word by word.
class Scanner {
public:
    Scanner(const std::filesystem::path& path, std::string_view separators)
        : lines_(read_lines(path)), separators_(separators) {}

    bool next_line() {
        while (next_ < lines_.size()) {
            rest_ = lines_[next_++];
            rest_ = rest_.substr(0, rest_.find('#'));
            if (peek().empty()) continue;
            line_ = next_ - 1;
            return true;
        }
        return false;
    }

    // Empty at the end of the line.
    std::string_view peek() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(separators_), rest_.size()));
        return rest_.substr(0, rest_.find_first_of(separators_));
    }

    std::string_view word() {
        const std::string_view text = peek();
        rest_.remove_prefix(text.size());
        return text;
    }

    // All that is left of the line.
    template <size_t count>
    std::array<float, count> numbers() {
        std::array<float, count> values{};
        for (size_t i = 0; i <= count; ++i) {
            if (peek().empty() != (i == count))
                fail(fmt::format("it must have {} number{}, with a point before any decimals", count,
                                 count > 1 ? "s" : ""));
            if (i < count) values[i] = number(word());
        }
        return values;
    }

    [[nodiscard]] int size(float value, int most) const {
        if (value < 2 || value > static_cast<float>(most) || value != std::floor(value))
            fail(fmt::format("a size must be a whole number from 2 to {}, not {}", most, value));
        return static_cast<int>(value);
    }

    [[noreturn]] void fail(const std::string& cause) const { throw BadLine(line_, cause); }

private:
    [[nodiscard]] float number(std::string_view text) const {
        const char* end = text.data() + text.size();
        double value = 0;
        const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
        if (parsed.ec != std::errc() || parsed.ptr != end || !(std::abs(value) < 1e30))
            fail(fmt::format("'{:.40}' is not a number like 0.25", text));
        return static_cast<float>(value);
    }

    std::vector<std::string> lines_;
    std::string_view separators_;
    size_t next_ = 0, line_ = 0;
    std::string_view rest_;
};

class CubeReader {
public:
    explicit CubeReader(const std::filesystem::path& path) : text_(path, " \t") {}

    Lut read() {
        while (text_.next_line()) {
            if (is_keyword(text_.peek()))
                read_keyword(text_.word());
            else
                read_colour();
        }
        if (curve_entries_ + cube_entries_ == 0) text_.fail("it ends without LUT_3D_SIZE or LUT_1D_SIZE");
        if (colours_.size() < curve_entries_ + cube_entries_)
            text_.fail(
                fmt::format("it ends after {} of its {} colours", colours_.size(), curve_entries_ + cube_entries_));
        const auto middle = colours_.begin() + static_cast<ptrdiff_t>(curve_entries_);
        if (curve_entries_ > 0) lut_.curves.values.assign(colours_.begin(), middle);
        if (cube_entries_ > 0) lut_.cube.values.assign(middle, colours_.end());
        Lut::Table& first = curve_entries_ > 0 ? lut_.curves : lut_.cube;
        first.low = low_.value_or(first.low);
        first.high = high_.value_or(first.high);
        for (int channel = 0; channel < 3; ++channel)
            if (first.low[channel] >= first.high[channel]) text_.fail("its DOMAIN_MIN must be below its DOMAIN_MAX");
        return std::move(lut_);
    }

private:
    static constexpr int largest_curve = 65'536, largest_cube = 129;

    static bool is_keyword(std::string_view word) { return word[0] >= 'A' && word[0] <= 'Z'; }

    void read_range(Lut::Table& table) {
        const auto [low, high] = text_.numbers<2>();
        if (low >= high) text_.fail("a range must rise");
        table.low.fill(low);
        table.high.fill(high);
    }

    void read_keyword(std::string_view keyword) {
        if (!colours_.empty()) text_.fail(fmt::format("'{:.40}' stands among the colours", keyword));
        if (keyword == "LUT_1D_SIZE") {
            curve_entries_ = lut_.curves.size = text_.size(text_.numbers<1>()[0], largest_curve);
        } else if (keyword == "LUT_3D_SIZE") {
            const size_t size = lut_.cube.size = text_.size(text_.numbers<1>()[0], largest_cube);
            cube_entries_ = size * size * size;
        } else if (keyword == "DOMAIN_MIN" || keyword == "DOMAIN_MAX") {
            (keyword == "DOMAIN_MIN" ? low_ : high_) = text_.numbers<3>();
        } else if (keyword == "LUT_1D_INPUT_RANGE" || keyword == "LUT_3D_INPUT_RANGE") {
            read_range(keyword == "LUT_1D_INPUT_RANGE" ? lut_.curves : lut_.cube);
        } else if (keyword != "TITLE") {
            text_.fail(fmt::format("the keyword '{:.40}' is not known", keyword));
        }
    }

    void read_colour() {
        if (curve_entries_ + cube_entries_ == 0) text_.fail("LUT_3D_SIZE or LUT_1D_SIZE must come before this");
        if (colours_.size() == curve_entries_ + cube_entries_)
            text_.fail(fmt::format("its size has room for only {} colours", colours_.size()));
        colours_.push_back(text_.numbers<3>());
    }

    Scanner text_;
    Lut lut_;
    size_t curve_entries_ = 0, cube_entries_ = 0;
    std::optional<Lut::Colour> low_, high_;
    std::vector<Lut::Colour> colours_;
};

}  // namespace

Lut read_lut(const std::filesystem::path& path) { return CubeReader(path).read(); }

picture::Mesh read_mesh(const std::filesystem::path& path) {
    constexpr int most_nodes_a_side = 2048;
    constexpr float farthest = 4;  // Beyond this, a number is more likely in pixels.
    Scanner text(path, " \t,;\"");
    if (!text.next_line()) text.fail("it must start with the numbers of columns and rows");
    const auto [columns, rows] = text.numbers<2>();
    picture::Mesh mesh{text.size(columns, most_nodes_a_side), text.size(rows, most_nodes_a_side), {}};
    const size_t count = static_cast<size_t>(mesh.columns) * mesh.rows;
    while (text.next_line()) {
        if (mesh.nodes.size() == count) text.fail(fmt::format("its size has room for only {} nodes", count));
        const auto [x, y] = text.numbers<2>();
        if (std::max(std::abs(x), std::abs(y)) > farthest)
            text.fail(fmt::format("places go from 0 to 1 across the picture, and from -{0} to {0} at most", farthest));
        mesh.nodes.push_back({x, y});
    }
    if (mesh.nodes.size() < count) text.fail(fmt::format("it ends after {} of its {} nodes", mesh.nodes.size(), count));
    return mesh;
}

}  // namespace warp264::media
