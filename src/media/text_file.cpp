#include "media/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <memory>

namespace warp264::media {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

Converter open_converter(const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    return {converter == reinterpret_cast<iconv_t>(-1) ? nullptr : converter, iconv_close};
}

// Converts as far as the bytes are valid, and leaves the rest in them.
std::string take_as_utf8(std::string_view& bytes, const std::string& encoding) {
    std::string text(4 * bytes.size(), 0);
    auto* from = const_cast<char*>(bytes.data());
    char* to = text.data();
    size_t left = bytes.size(), room = text.size();
    const Converter converter = open_converter(encoding);
    if (!converter) throw std::runtime_error("iconv does not know the encoding " + encoding);
    iconv(converter.get(), &from, &left, &to, &room);
    iconv(converter.get(), nullptr, nullptr, &to, &room);  // Some hold a letter back, in case an accent follows.
    bytes.remove_prefix(bytes.size() - left);
    text.resize(text.size() - room);
    return text;
}

std::vector<std::string> split_lines(std::string_view text, const std::string& advice) {
    std::vector<std::string> lines;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        std::string_view line = text.substr(start, end - start);
        while (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
        if (line.find('\0') != std::string_view::npos)
            throw BadLine(lines.size(), "it holds a zero byte; if it is UTF-16, " + advice);
        lines.emplace_back(trimmed(line));
        start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

}  // namespace

// After a slash come iconv's ways to drop or replace what is wrong, and no name at all means the locale's.
bool is_encoding(const std::string& name) {
    return !name.empty() && name.find('/') == std::string::npos && open_converter(name);
}

bool is_utf8(std::string_view text) {
    take_as_utf8(text, "UTF-8");
    return text.empty();
}

std::vector<std::string> decode_lines(std::string_view bytes, std::string encoding, const std::string& advice) {
    if (bytes.starts_with(byte_order_mark)) encoding = "UTF-8";
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) encoding = "UTF-16";
    std::vector<std::string> lines = split_lines(take_as_utf8(bytes, encoding), advice);
    if (!bytes.empty()) throw BadLine(lines.size() - 1, "it is not " + encoding + "; " + advice);
    return lines;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\x1a";  // DOS ends a file with the last.
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace warp264::media
