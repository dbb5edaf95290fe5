// What filters read and write, and how their kernels share it out among warps.
#pragma once
#include <cstddef>
#include <cstdint>

#include "h264/plane.hpp"
#include "picture/view.hpp"

namespace warp264::picture {

// A 4:2:0 picture of even size as a decoder leaves it: planar or interleaved, in 8 or 10 bits.
struct Surface {
    enum class Depth { eight, ten, ten_in_high_bits };  // Ten bits lie in aligned 16-bit words.

    struct Component {
        const uint8_t* first = nullptr;
        int pitch = 0;  // in bytes, as is the step from one sample to the next
        int step = 1;
    };

    int width = 0;
    int height = 0;
    Depth depth = Depth::eight;
    Component components[3];  // Y, Cb, Cr

    [[nodiscard]] WARP_FN const uint8_t* at(int plane, int x, int y) const {
        const Component& component = components[plane];
        return component.first + ptrdiff_t{y} * component.pitch + x * component.step;
    }

    [[nodiscard]] WARP_FN int ten_bits(int plane, int x, int y) const {
        if (depth == Depth::eight) return *at(plane, x, y) << 2;
        const int word = *reinterpret_cast<const uint16_t*>(at(plane, x, y));
        return depth == Depth::ten ? word & 1023 : word >> 6;
    }

    // For 8 bits only.
    [[nodiscard]] View view(bool on_device) const {
        return {.layout = components[1].step == 1 ? View::Layout::i420 : View::Layout::nv12,
                .on_device = on_device,
                .planes = {components[0].first, components[1].first, components[2].first},
                .pitches = {components[0].pitch, components[1].pitch, components[2].pitch}};
    }
};

constexpr int side_of(int plane, int luma_side) { return plane == 0 ? luma_side : luma_side / 2; }

// One plane of a canvas. Its edges repeat without end.
struct CanvasPlane {
    uint8_t* samples;
    int pitch, width, height;

    [[nodiscard]] WARP_FN uint8_t* line(int y) const { return samples + std::min(std::max(y, 0), height - 1) * pitch; }
    [[nodiscard]] WARP_FN int column(int x) const { return std::min(std::max(x, 0), width - 1); }

    [[nodiscard]] WARP_FN warp::Row row(int x, int y) const {
        return x >= 0 && x + 8 <= width ? warp::load_unaligned(line(y) + x) : h264::Strip(line(y), width, 1, x).row(0);
    }
};

// An 8-bit I420 picture of our own. The rows of each plane are aligned, and padded, to 16 bytes.
struct Canvas {
    uint8_t* first = nullptr;
    int width = 0;
    int height = 0;

    static constexpr size_t bytes(int width, int height) {
        return Canvas{nullptr, width, height}.offset(2, height / 2) + warp::load_slack;
    }

    [[nodiscard]] constexpr int pitch(int plane) const { return side_of(plane, (width + 31) & ~31); }

    [[nodiscard]] constexpr int offset(int plane, int y) const {
        return ((plane == 0 ? 0 : (3 + plane) * (height / 2)) + y) * pitch(plane);
    }

    [[nodiscard]] constexpr uint8_t* row(int plane, int y) const { return first + offset(plane, y); }

    [[nodiscard]] constexpr CanvasPlane plane(int index) const {
        return {row(index, 0), pitch(index), side_of(index, width), side_of(index, height)};
    }

    [[nodiscard]] Surface surface() const {
        return {.width = width,
                .height = height,
                .components = {{row(0, 0), pitch(0)}, {row(1, 0), pitch(1)}, {row(2, 0), pitch(2)}}};
    }
};

// The part of one plane on which a warp works, with eight samples for each lane and `across` lanes side by side.
template <int across>
struct Tile {
    static constexpr int width = 8 * across, height = warp::width / across;

    static constexpr int columns_in(const Canvas& canvas, int plane) {
        return (side_of(plane, canvas.width) + width - 1) / width;
    }
    static constexpr int count_in(const Canvas& canvas, int plane) {
        return columns_in(canvas, plane) * ((side_of(plane, canvas.height) + height - 1) / height);
    }
    static constexpr int count_in(const Canvas& canvas) { return count_in(canvas, 0) + 2 * count_in(canvas, 1); }

    WARP_FN Tile(const Canvas& canvas, int index) {
        const int luma = count_in(canvas, 0), chroma = count_in(canvas, 1);
        plane = index < luma ? 0 : index < luma + chroma ? 1 : 2;
        const int place = plane == 0 ? index : index - luma - (plane - 1) * chroma;
        const int columns = columns_in(canvas, plane);
        left = place % columns * width;
        top = place / columns * height;
    }

    [[nodiscard]] WARP_FN int x(int lane) const { return left + lane % across * 8; }
    [[nodiscard]] WARP_FN int y(int lane) const { return top + lane / across; }

    // Calls step(x, y) for each lane whose first sample is inside the canvas.
    template <class Step>
    WARP_FN void each(const Canvas& canvas, Step step) const {
        warp::each([&](warp::Lane lane) {
            if (x(lane) < side_of(plane, canvas.width) && y(lane) < side_of(plane, canvas.height))
                step(x(lane), y(lane));
        });
    }

    // Sets each lane's samples to row(x, y).
    template <class MakeRow>
    WARP_FN void fill(const Canvas& canvas, MakeRow row) const {
        each(canvas, [&](int x, int y) { warp::as<warp::Row>(canvas.row(plane, y) + x) = row(x, y); });
    }

    int plane, left, top;
};

using Strip = Tile<warp::width>;
using BlockRun = Tile<4>;  // four 8x8 blocks

// A warp takes this many neighbouring items of one row.
inline constexpr int span_length = 256;

constexpr int spans_in(int width) { return (width + span_length - 1) / span_length; }
constexpr int spans_in(const Canvas& canvas) { return spans_in(canvas.width) * 2 * canvas.height; }

// Calls step(x) for the items of the warp's span, in a row of `width` items that is one of `spans` spans each.
template <class Step>
WARP_FN void for_span(int index, int spans, int width, Step step) {
    const int first = index % spans * span_length;
    warp::for_each(std::min(width - first, int{span_length}), [&](int i) { step(first + i); });
}

// The row of a canvas on which a warp works, in a launch of spans_in(canvas) warps.
struct CanvasRow {
    WARP_FN CanvasRow(const Canvas& canvas, int index) : index(index), spans(spans_in(canvas.width)) {
        const int row = index / spans;
        plane = row < canvas.height ? 0 : 1 + (row - canvas.height) % 2;
        y = plane == 0 ? row : (row - canvas.height) / 2;
        width = side_of(plane, canvas.width);
        samples = canvas.row(plane, y);
    }

    // Sets each of the warp's samples to value(x).
    template <class Value>
    WARP_FN void fill(Value value) const {
        for_span(index, spans, width, [&](int x) { samples[x] = uint8_t(value(x)); });
    }

    int index, spans, plane, y, width;
    uint8_t* samples;
};

}  // namespace warp264::picture
