#include "encoder/schedule/specialities.hpp"

#include <algorithm>

namespace warp264::encoder {
namespace {

template <class... Steps>
constexpr uint16_t set_of(Steps... steps) {
    return ((1 << int(steps)) | ...);
}

struct Trade {
    uint16_t steps;
    double share;  // of the time, at the default preset
    int processors = 0;
};

}  // namespace

Specialities assign_specialities(std::vector<std::vector<int>> groups) {
    std::array trades{Trade{set_of(Step::inferred, Step::trial), 0.33}, Trade{set_of(Step::search, Step::split), 0.26},
                      Trade{set_of(Step::begin, Step::filter), 0.25},
                      Trade{set_of(Step::intra, Step::blocks_8x8, Step::blocks_4x4), 0.16}};
    Specialities specialities;
    specialities.fill((1 << step_count) - 1);
    if (groups.size() < trades.size()) return specialities;
    std::ranges::stable_sort(groups, std::greater(), &std::vector<int>::size);
    for (const std::vector<int>& group : groups) {
        Trade& neediest =
            *std::ranges::min_element(trades, {}, [](const Trade& trade) { return trade.processors / trade.share; });
        neediest.processors += int(group.size());
        for (const int processor : group) specialities[processor] = neediest.steps;
    }
    return specialities;
}

}  // namespace warp264::encoder
