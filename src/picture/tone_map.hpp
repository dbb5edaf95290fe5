// PQ or HLG to BT.709, as a viewer of a standard display should see it. All curves are tables that the host builds.
#pragma once
#include <memory>

#include "h264/video_format.hpp"
#include "picture/reduce_depth.hpp"

namespace warp264::picture {

bool is_hdr(const h264::Colour& colour);

// Light is linear, and `white` stands for 203 cd/m2: the white of paper in HDR, and the peak in SDR.
struct ToneTables {
    static constexpr int white = 1 << 20;
    static constexpr int signal_levels = 4096;
    static constexpr int light_steps = 20 * 256;  // 256 in each octave, up to 128 times white

    WARP_FN static int step_of(int light) {
        const int shift = std::max(warp::bit_width(uint32_t(light)) - 9, 0);
        return 256 * shift + (light >> shift);
    }

    using Matrix = int[3][3];

    int source_black;             // in 10 bits
    Matrix to_signal_q12;         // from Y, Cb, Cr to R', G', B'
    int light_of[signal_levels];  // of the display for PQ, of the scene for HLG
    int luminance_q12[3];
    int display_gain_q16[light_steps];  // by luminance: HLG's system gamma
    Matrix to_bt709_q12;
    int shoulder_gain_q16[light_steps];  // by the brightest of R, G and B, so that hues stay and nothing clips
    int signal_of_q14[light_steps];
    Matrix to_samples_q4;  // from R', G', B' to four times the 8-bit Y, Cb, Cr
    int target_black;
};

// `peak_nits` is the brightest that PQ content says it gets; 0 if it does not say.
std::unique_ptr<ToneTables> make_tone_tables(const h264::Colour& from, int peak_nits, const h264::Colour& to);

// A lane takes four luma samples and the chroma that they share.
struct ToneMapKernel {
    Surface from;
    Canvas to;
    const ToneTables* tables;

    struct Triple {
        int a, b, c;
    };

    [[nodiscard]] int warps() const { return spans_in(to.width / 2) * (to.height / 2); }

    template <class Step>
    WARP_FN static Triple each_of(const Triple& values, Step step) {
        return {step(values.a), step(values.b), step(values.c)};
    }

    WARP_FN static int weigh(const int (&weights)[3], const Triple& v, int shift) {
        const int64_t sum = int64_t{weights[0]} * v.a + int64_t{weights[1]} * v.b + int64_t{weights[2]} * v.c;
        return int((sum + (1 << (shift - 1))) >> shift);
    }

    WARP_FN static Triple transform(const ToneTables::Matrix& matrix_q12, const Triple& v) {
        return {weigh(matrix_q12[0], v, 12), weigh(matrix_q12[1], v, 12), weigh(matrix_q12[2], v, 12)};
    }

    WARP_FN static Triple amplify(const Triple& light, int gain_q16) {
        return each_of(light, [&](int value) { return int(int64_t{value} * gain_q16 >> 16); });
    }

    [[nodiscard]] WARP_FN Triple standard_signal(const Triple& samples) const {
        const ToneTables& t = *tables;
        Triple light = each_of(transform(t.to_signal_q12, samples), [&](int signal) {
            return t.light_of[std::min(std::max(signal, 0), ToneTables::signal_levels - 1)];
        });
        light = amplify(light, t.display_gain_q16[ToneTables::step_of(weigh(t.luminance_q12, light, 12))]);
        light = each_of(transform(t.to_bt709_q12, light), [](int value) { return std::max(value, 0); });
        light = amplify(light, t.shoulder_gain_q16[ToneTables::step_of(std::max(std::max(light.a, light.b), light.c))]);
        return each_of(light, [&](int value) { return t.signal_of_q14[ToneTables::step_of(value)]; });
    }

    WARP_FN void map_block(int block_x, int block_y) const {
        const int cb = from.ten_bits(1, block_x, block_y) - 512;
        const int cr = from.ten_bits(2, block_x, block_y) - 512;
        Triple sum{};
        WARP_ROLLED
        for (int corner = 0; corner < 4; ++corner) {
            const int x = 2 * block_x + corner % 2;
            const int y = 2 * block_y + corner / 2;
            const Triple signal = standard_signal({from.ten_bits(0, x, y) - tables->source_black, cb, cr});
            const int luma = tables->target_black + weigh(tables->to_samples_q4[0], signal, 18);
            to.row(0, y)[x] = uint8_t(dither_to_8_bits(luma, x, y));
            sum = {sum.a + signal.a, sum.b + signal.b, sum.c + signal.c};
        }
        for (int plane = 1; plane < 3; ++plane) {
            const int chroma = 512 + weigh(tables->to_samples_q4[plane], sum, 20);
            to.row(plane, block_y)[block_x] = uint8_t(dither_to_8_bits(chroma, block_x, block_y));
        }
    }

    WARP_FN void operator()(int index) const {
        const int spans = spans_in(to.width / 2);
        for_span(index, spans, to.width / 2, [&](int x) { map_block(x, index / spans); });
    }
};

}  // namespace warp264::picture
