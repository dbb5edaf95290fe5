// The results that programs read: one line of ASCII each.
#pragma once
#include <string>

#include "job/transcode.hpp"

namespace warp264::cli {

std::string report_json(const job::Options& options, const job::Report& report);
std::string error_json(const std::string& message);

}  // namespace warp264::cli
