#include "h264/level.hpp"

#include <algorithm>

#include "h264/plane.hpp"

namespace warp264::h264 {

std::span<const Level> levels() {
    static constexpr Level table[] = {
        {10, 1485, 99, 396, 64, 175, 64, 2},
        {11, 3000, 396, 900, 192, 500, 128, 2},
        {12, 6000, 396, 2376, 384, 1000, 128, 2},
        {13, 11880, 396, 2376, 768, 2000, 128, 2},
        {20, 11880, 396, 2376, 2000, 2000, 128, 2},
        {21, 19800, 792, 4752, 4000, 4000, 256, 2},
        {22, 20250, 1620, 8100, 4000, 4000, 256, 2},
        {30, 40500, 1620, 8100, 10000, 10000, 256, 2},
        {31, 108000, 3600, 18000, 14000, 14000, 512, 4},
        {32, 216000, 5120, 20480, 20000, 20000, 512, 4},
        {40, 245760, 8192, 32768, 20000, 25000, 512, 4},
        {41, 245760, 8192, 32768, 50000, 62500, 512, 2},
        {42, 522240, 8704, 34816, 50000, 62500, 512, 2},
        {50, 589824, 22080, 110400, 135000, 135000, 512, 2},
        {51, 983040, 36864, 184320, 240000, 240000, 512, 2},
        {52, 2073600, 36864, 184320, 240000, 240000, 512, 2},
        {60, 4177920, 139264, 696320, 240000, 240000, 8192, 2},
        {61, 8355840, 139264, 696320, 480000, 480000, 8192, 2},
        {62, 16711680, 139264, 696320, 800000, 800000, 8192, 2},
    };
    return table;
}

bool Level::holds_pictures(const VideoFormat& format, int buffered_frames) const {
    const Grid grid = Grid::covering(format.width, format.height);
    const int64_t side = std::max(grid.columns, grid.rows);
    return side * side <= 8 * frame_macroblocks && grid.count() <= frame_macroblocks &&
           grid.count() * buffered_frames <= buffer_macroblocks;
}

bool Level::holds_frame_rate(const VideoFormat& format) const {
    const int64_t frames = format.frame_rate.numerator;
    const int64_t seconds = format.frame_rate.denominator;
    return Grid::covering(format.width, format.height).count() * frames <= macroblocks_per_second * seconds &&
           frames <= max_frame_rate() * seconds;
}

double Level::max_frame_bits(const VideoFormat& format, double seconds) const {
    const double macroblocks = std::max<double>(Grid::covering(format.width, format.height).count(),
                                                macroblocks_per_second * std::max(seconds, 1.0 / max_frame_rate()));
    return 8 * 384 * macroblocks / least_compression;
}

}  // namespace warp264::h264
