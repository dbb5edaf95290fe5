// Command lines, described by tables.
#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/option_table.hpp"

namespace warp264::cli {

// The name of the program or of the command, then its arguments. A null pointer lies beyond the last.
using Words = std::span<char* const>;

struct Argument {
    std::string name;       // "--out", or "IN" for one that is known by its place
    std::string_view form;  // of its value, for help. A flag has none.
    std::string_view help;
    std::function<void(std::string_view text)> set;
    bool repeats = false;
    bool required = false;
    std::optional<std::string_view> group = std::nullopt;  // With an empty one, the help leaves it out.
};

struct Syntax {
    std::string command;  // "warp264 top"
    std::string description;
    std::string footer;
    std::vector<Argument> arguments;  // They are set in this order, whatever the order of the words.

    // Adds a row for each of job::option_groups() that has none yet.
    void add_transcode_options(const std::function<void(const job::NamedOption&, std::string_view text)>& set);
};

// Gives false once it has printed the help or the version. Throws job::UsageError.
bool parse(const Syntax& syntax, Words words);

}  // namespace warp264::cli
