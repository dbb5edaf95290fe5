#include "encoder/macroblock/bit_costs.hpp"

#include <cmath>

#include "h264/binarise.hpp"
#include "h264/cabac.hpp"

namespace warp264::encoder {
namespace {

BlockCosts block_costs(const BitCosts& costs, h264::BlockKind kind) {
    BlockCosts block{};
    const h264::BlockContexts& contexts = h264::block_contexts[kind];
    int zeros = 0;
    for (int place = 0; place < contexts.count - 1; ++place) {
        const auto& significant = costs.decisions[h264::significant_context(kind, place)];
        const auto& last = costs.decisions[h264::last_context(kind, place)];
        block.places[place] = {int16_t(zeros + significant[1] + last[1]),
                               int16_t(significant[1] + last[0] - significant[0])};
        zeros += significant[0];
    }
    block.places[contexts.count - 1] = {int16_t(zeros), 0};
    for (int state = 0; state < h264::level_states; ++state)
        for (int level = 1; level <= BlockCosts::tabled_levels; ++level) {
            BinPricer pricer{costs};
            h264::write_level(pricer, kind, state, level);
            block.levels[state][level] = {uint16_t(pricer.bits_q8 + 256), block.levels[state][level - 1].own};
        }
    if (kind != h264::luma_8x8) {
        // The neighbours' flags are not known in time; this is the context for one of the two being set.
        block.not_coded = int16_t(costs.decisions[contexts.coded + 1][0]);
        block.coded = int16_t(costs.decisions[contexts.coded + 1][1]);
    }
    return block;
}

}  // namespace

BitCosts expected_bit_costs(h264::SliceType type, int slice_qp) {
    BitCosts costs{};
    for (int context = 0; context < h264::context_count; ++context) {
        const double one = h264::probability_of_one(h264::initial_state(type, slice_qp, context));
        costs.decisions[context][0] = std::lround(-256 * std::log2(1 - one));
        costs.decisions[context][1] = std::lround(-256 * std::log2(one));
    }
    for (int kind = 0; kind < h264::block_kinds; ++kind) costs.blocks[kind] = block_costs(costs, h264::BlockKind(kind));
    return costs;
}

}  // namespace warp264::encoder
