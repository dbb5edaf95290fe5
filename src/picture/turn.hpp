#pragma once
#include "picture/surface.hpp"

namespace warp264::picture {

// One of the eight ways to turn and mirror a picture. Source x = xx * x + xy * y, and likewise y.
struct Orientation {
    int xx = 1, xy = 0, yx = 0, yy = 1;

    [[nodiscard]] bool is_upright() const { return xx == 1 && yy == 1; }
    [[nodiscard]] bool swaps_sides() const { return xx == 0; }
};

struct TurnKernel {
    Surface from;  // of 8 bits
    Canvas to;
    Orientation turn;

    WARP_FN void operator()(int index) const {
        const CanvasRow row(to, index);
        const int first_x = (turn.xx + turn.xy < 0 ? side_of(row.plane, from.width) - 1 : 0) + turn.xy * row.y;
        const int first_y = (turn.yx + turn.yy < 0 ? side_of(row.plane, from.height) - 1 : 0) + turn.yy * row.y;
        row.fill([&](int x) { return *from.at(row.plane, first_x + turn.xx * x, first_y + turn.yx * x); });
    }
};

}  // namespace warp264::picture
