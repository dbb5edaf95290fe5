#pragma once
#include <vector>

#include "encoder/schedule/board.hpp"

namespace warp264::encoder {

// Gives each group of processors a few steps to prefer, whose code then stays in the cache that the group shares.
// Processors in no group, and all if there are too few groups, prefer every step.
Specialities assign_specialities(std::vector<std::vector<int>> groups);

}  // namespace warp264::encoder
