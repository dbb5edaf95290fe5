// What filters read and write, and how their kernels share it out among warps.
#pragma once
#include <cstddef>
#include <cstdint>

#include "compute/warp.hpp"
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

// A packed 8-bit I420 picture.
struct Canvas {
    uint8_t* first = nullptr;
    int width = 0;
    int height = 0;

    static constexpr size_t bytes(int width, int height) { return size_t(width) * height * 3 / 2; }

    [[nodiscard]] constexpr uint8_t* row(int plane, int y) const {
        const ptrdiff_t quarter = ptrdiff_t{width / 2} * (height / 2);
        return first + (plane == 0 ? 0 : (3 + plane) * quarter) + ptrdiff_t{y} * side_of(plane, width);
    }

    [[nodiscard]] Surface surface() const {
        return {.width = width,
                .height = height,
                .components = {{row(0, 0), width}, {row(1, 0), width / 2}, {row(2, 0), width / 2}}};
    }
};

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
