// Text files as people save them.
#pragma once
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warp264::media {

struct BadLine : std::runtime_error {
    BadLine(size_t index, const std::string& cause)  // The first line has the index 0.
        : std::runtime_error("line " + std::to_string(index + 1) + ": " + cause) {}
};

// Whether iconv knows the name.
bool is_encoding(const std::string& name);

bool is_utf8(std::string_view text);

// The lines in UTF-8, without white space at their ends. A byte-order mark overrules `encoding`. Throws BadLine,
// with the `advice` for a file in another encoding.
std::vector<std::string> decode_lines(std::string_view bytes, std::string encoding, const std::string& advice);

std::string_view trimmed(std::string_view text);

}  // namespace warp264::media
