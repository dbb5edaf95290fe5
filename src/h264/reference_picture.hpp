// A decoded picture as later ones are predicted from it.
#pragma once
#include "h264/plane.hpp"

namespace warp264::h264 {

// Planes reach this far beyond the picture. From three samples out, half samples repeat like whole ones. So the
// outermost samples of a lane's row all repeat the edge, and a row that lies further out can be read from there.
inline constexpr int luma_side_margin = 16;
inline constexpr int luma_top_margin = 8;
inline constexpr int chroma_side_margin = 8;

// Planes of one size, cut into stripes of eight columns, each stored from top to bottom. A macroblock then lies in a
// few cache lines, where row by row it would have one for each row.
template <int planes>
struct StripedPlanes {
    warp::Row* words;
    int width;
    int height;

    [[nodiscard]] constexpr int stripe_words() const { return planes * height; }
    [[nodiscard]] constexpr int all_words() const { return (width / 8 + 1) * stripe_words(); }  // Loads run over.
    [[nodiscard]] constexpr int word_of(int plane, int x, int y) const {
        return ((x >> 3) * planes + plane) * height + y;
    }

    // The next samples of the row follow only up to a multiple of eight.
    [[nodiscard]] WARP_FN uint8_t* at(int plane, int x, int y) const {
        return &warp::as<uint8_t>(warp::in_device_memory(words) + word_of(plane, x, y)) + (x & 7);
    }
    [[nodiscard]] WARP_FN warp::PendingRow start_loading(int plane, int x, int y) const {
        return warp::start_loading(words + word_of(plane, x, y), stripe_words(), x);
    }
};

using LumaPlanes = StripedPlanes<4>;    // whole samples; half a sample right; down; both
using ChromaPlanes = StripedPlanes<2>;  // Cb and Cr

struct ReferencePicture {
    LumaPlanes luma;
    ChromaPlanes chroma;

    [[nodiscard]] static constexpr ReferencePicture in(warp::Row* memory, Grid grid) {
        const LumaPlanes luma{memory, 16 * grid.columns + 2 * luma_side_margin, 16 * grid.rows + 2 * luma_top_margin};
        return {luma,
                {memory != nullptr ? memory + luma.all_words() : nullptr, 8 * grid.columns + 2 * chroma_side_margin,
                 8 * grid.rows}};
    }
    [[nodiscard]] static constexpr int words(Grid grid) {
        const ReferencePicture shape = in(nullptr, grid);
        return shape.luma.all_words() + shape.chroma.all_words();
    }
    [[nodiscard]] constexpr bool exists() const { return luma.words != nullptr; }

    // By the picture's own coordinates.
    [[nodiscard]] WARP_FN uint8_t* luma_at(int x, int y) const {
        return luma.at(0, x + luma_side_margin, y + luma_top_margin);
    }
    [[nodiscard]] WARP_FN uint8_t* chroma_at(int plane, int x, int y) const {
        return chroma.at(plane, x + chroma_side_margin, y);
    }
};

}  // namespace warp264::h264
