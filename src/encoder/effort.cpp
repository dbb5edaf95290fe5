#include "encoder/effort.hpp"

namespace warp264::encoder {

Effort effort_for(Preset preset, Tune tune) {
    const auto by_preset = [&](auto fast, auto medium, auto slow) {
        return preset == Preset::fast ? fast : preset == Preset::medium ? medium : slow;
    };
    return {
        .references = by_preset(1, 1, 2),
        .search_rounds = by_preset(1, 2, 4),
        .sure_skip_bits = by_preset(28, 20, 10),
        .skip_margin_q8 = by_preset(250, 256, 300),
        .split_bits = by_preset(320, 180, 80),
        .halves_bits = by_preset(-10, 2, 12),
        .full_trials = by_preset(1, 2, 4),
        .trial_margin_q8 = by_preset(256, 276, 300),
        .intra_margin_q8 = by_preset(256, 300, 360),
        .inter_4x4 = by_preset(false, true, true),
        .intra_4x4_bits = by_preset(100'000, 250, 100),
        .filter_radius = by_preset(1, 2, 3),
        .filter_strength_q8 = tune == Tune::visual ? 96 : 192,
        .adaptive_qp_q8 = tune == Tune::psnr ? 0 : 256,
        .texture_weight_q4 = tune == Tune::visual ? 6 : 0,
        .chroma_qp_offset = tune == Tune::ssim ? 0 : -2,
    };
}

}  // namespace warp264::encoder
