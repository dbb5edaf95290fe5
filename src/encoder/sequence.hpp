#pragma once
#include "encoder/effort.hpp"
#include "encoder/lookahead/gop_planner.hpp"
#include "h264/headers.hpp"

namespace warp264::encoder {

// Throws std::invalid_argument if the settings name a level that cannot hold the rest of them.
h264::Sequence choose_sequence(const Settings& settings, const Effort& effort, const GopPlanner& planner);

}  // namespace warp264::encoder
