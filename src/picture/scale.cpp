#include "picture/scale.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "picture/colour_space.hpp"

namespace warp264::picture {
namespace {

constexpr int lobes = 3;

double lanczos(double distance) {
    const double angle = std::numbers::pi * std::abs(distance);
    if (std::abs(distance) >= lobes) return 0;
    return angle < 1e-9 ? 1 : lobes * std::sin(angle) * std::sin(angle / lobes) / (angle * angle);
}

ScaleTaps make_taps(Workshop& shop, int sources, int places, Siting siting) {
    const double ratio = static_cast<double>(sources) / places, widening = std::max(ratio, 1.0);
    const int reach = sources == places ? 1 : static_cast<int>(std::ceil(2 * lobes * widening));
    const int count = std::min(reach, sources);
    std::vector<int> firsts(places);
    std::vector<int16_t> weights(static_cast<size_t>(count) * places);
    for (int place = 0; place < places; ++place) {
        const double centre = siting.sample_at(ratio * siting.place_of(place));
        const int start = static_cast<int>(std::floor(centre - reach / 2.0)) + 1;
        const int first = firsts[place] = std::clamp(start, 0, sources - count);
        std::vector<double> exact(count);
        for (int source = start; source < start + reach; ++source)
            exact[std::clamp(source, 0, sources - 1) - first] += lanczos((source - centre) / widening);
        // Rounding the running sum makes the weights add up to one.
        std::partial_sum(exact.begin(), exact.end(), exact.begin());
        const auto sum_q14 = [&](int tap) { return tap < 0 ? 0 : std::lround(16384 * exact[tap] / exact.back()); };
        for (int tap = 0; tap < count; ++tap) weights[tap * places + place] = int16_t(sum_q14(tap) - sum_q14(tap - 1));
    }
    return {shop.upload(firsts), shop.upload(weights), places, count};
}

void fit(h264::VideoFormat& format, const Scale& scale) {
    const double width = format.width * pixel_shape_of(format), height = format.height;
    const auto factor_for = [](int limit, double side) { return limit > 0 ? limit / side : HUGE_VAL; };
    const double factor = std::min({factor_for(scale.width, width), factor_for(scale.height, height),
                                    factor_for(scale.shorter_side, std::min(width, height))});
    // A side within a pixel of the box takes it, so that 16:9 fills 854x480.
    const auto even = [&](double side, int limit) {
        return limit > 0 && limit - side * factor < 1.5 ? limit : std::max(2 * std::round(side * factor / 2), 2.0);
    };
    resize(format, even(width, scale.width), even(height, scale.height));
    format.pixel_aspect = {1, 1};
}

}  // namespace

Filter make_scaler(Workshop& shop, h264::VideoFormat& format, const Scale& scale) {
    const h264::VideoFormat source = format;
    fit(format, scale);
    HalfScaled half{{nullptr, source.width, format.height}, nullptr};
    half.columns = shop.take_cleared<HalfScaled::Column>(half.count());
    ScaleColumnsKernel columns{{}, half, {}};
    ScaleRowsKernel rows{half, shop.canvas(format), {}};
    for (int plane = 0; plane < 2; ++plane) {
        columns.luma_and_chroma[plane] = make_taps(shop, side_of(plane, source.height), side_of(plane, format.height),
                                                   Siting::down(format.colour, plane));
        rows.luma_and_chroma[plane] = make_taps(shop, side_of(plane, source.width), side_of(plane, format.width),
                                                Siting::across(format.colour, plane));
    }
    return [&shop, columns, rows](const Canvas& from) mutable {
        columns.from = from;
        shop.launch(BlockRun::count_in(columns.to.shape), columns);
        shop.launch(BlockRun::count_in(rows.squeezed()), rows);
        return rows.to;
    };
}

}  // namespace warp264::picture
