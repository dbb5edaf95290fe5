// Makes a decided frame a reference, in place: deblocks each macroblock and interpolates its half samples.
#pragma once
#include "encoder/macroblock/workspace.hpp"

namespace warp264::encoder {

// Takes the macroblock at ws.x, and moves on. The one above and to the right must be filtered.
WARP_LARGE Step filter_macroblock(Workspace& ws) {
    const FrameJob& frame = ws.frame;
    const int x = ws.x;
    const int y = ws.y;
    const h264::Macroblock* own = &frame.macroblocks[y * frame.grid.columns + x];
    const auto current = warp::fetch(*own);
    const auto left = warp::fetch(x > 0 ? own[-1] : h264::outside_macroblock);
    const auto top = warp::fetch(y > 0 ? own[-frame.grid.columns] : h264::outside_macroblock);
    warp::put(ws.around.current(), current);
    warp::put(ws.around.at[1][0], left);
    warp::put(ws.around.at[0][1], top);
    h264::deblock(ws.around, frame.output, x, y, frame.effort.chroma_qp_offset, ws.tile);
    if (frame.is_reference) h264::interpolate_after(frame.output, frame.grid, x, y, ws.interpolation);
    warp::once([&] { ws.x = x + 1; });
    return Step::filter;
}

}  // namespace warp264::encoder
