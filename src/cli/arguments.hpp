#pragma once
#include <optional>

#include "job/options.hpp"

namespace warp264::cli {

// Gives nothing once it has printed the help or the version. Throws job::UsageError.
// Sets `json` as soon as it meets that flag, so that a later mistake can be reported in the right form.
std::optional<job::Options> parse_arguments(int argc, const char* const* argv, bool& json);

}  // namespace warp264::cli
