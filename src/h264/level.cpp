#include "h264/level.hpp"

#include <algorithm>

#include "h264/plane.hpp"

namespace warp264::h264 {
namespace {

constexpr Level levels[] = {
    {10, 1485, 99, 396, 64, 175, 64},
    {11, 3000, 396, 900, 192, 500, 128},
    {12, 6000, 396, 2376, 384, 1000, 128},
    {13, 11880, 396, 2376, 768, 2000, 128},
    {20, 11880, 396, 2376, 2000, 2000, 128},
    {21, 19800, 792, 4752, 4000, 4000, 256},
    {22, 20250, 1620, 8100, 4000, 4000, 256},
    {30, 40500, 1620, 8100, 10000, 10000, 256},
    {31, 108000, 3600, 18000, 14000, 14000, 512},
    {32, 216000, 5120, 20480, 20000, 20000, 512},
    {40, 245760, 8192, 32768, 20000, 25000, 512},
    {41, 245760, 8192, 32768, 50000, 62500, 512},
    {42, 522240, 8704, 34816, 50000, 62500, 512},
    {50, 589824, 22080, 110400, 135000, 135000, 512},
    {51, 983040, 36864, 184320, 240000, 240000, 512},
    {52, 2073600, 36864, 184320, 240000, 240000, 512},
    {60, 4177920, 139264, 696320, 240000, 240000, 8192},
    {61, 8355840, 139264, 696320, 480000, 480000, 8192},
    {62, 16711680, 139264, 696320, 800000, 800000, 8192},
};

}  // namespace

std::optional<Level> lowest_level(const VideoFormat& format, int buffered_frames, int64_t bitrate) {
    const Grid grid = Grid::covering(format.width, format.height);
    const int64_t macroblocks = int64_t{grid.columns} * grid.rows;
    const int64_t side = std::max(grid.columns, grid.rows);
    std::optional<Level> found;
    for (const Level& level : levels) {
        if (macroblocks > level.frame_macroblocks || side * side > 8 * level.frame_macroblocks ||
            macroblocks * buffered_frames > level.buffer_macroblocks)
            continue;
        found = level;
        const auto [frames, seconds] = format.frame_rate;
        const int max_frame_rate = level.idc >= 60 ? 300 : 172;
        if (macroblocks * frames <= int64_t{level.macroblocks_per_second} * seconds &&
            frames <= int64_t{max_frame_rate} * seconds && bitrate <= level.max_bitrate())
            break;
    }
    return found;
}

}  // namespace warp264::h264
