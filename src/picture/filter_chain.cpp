#include "picture/filter_chain.hpp"

#include <utility>

#include "compute/launch.hpp"
#include "picture/deinterlace.hpp"
#include "picture/tone_map.hpp"

namespace warp264::picture {
namespace {

Canvas canvas_in(compute::Reusable<uint8_t>& memory, int width, int height) {
    return {memory.reserve(Canvas::bytes(width, height)), width, height};
}

}  // namespace

FilterChain::FilterChain(compute::Device& device, compute::Stream& stream, const Plan& plan)
    : on_gpu_(device.is_cuda()), stream_(stream), plan_(plan), arena_(device) {}

size_t FilterChain::most_bytes(int width, int height) {
    constexpr int canvases = 7;  // four, and an upload of 8 bits and one of 10
    return canvases * Canvas::bytes(width, height);
}

Surface FilterChain::upload(const Surface& surface) {
    const int step = surface.components[0].step;
    uint8_t* next = uploaded_.reserve(step * Canvas::bytes(surface.width, surface.height));
    Surface copy = surface;
    for (int plane = 0; plane < 3; ++plane) {
        const Surface::Component& from = surface.components[plane];
        const int pitch = step * side_of(plane, surface.width);
        const size_t rows = side_of(plane, surface.height);
        stream_.copy_rows(next, pitch, from.first, from.pitch, pitch, rows);
        copy.components[plane] = {next, pitch, step};
        next += pitch * rows;
    }
    return copy;
}

const ToneTables* FilterChain::tone_tables_for(const h264::Colour& colour) {
    ToneTables* tables = tone_tables_.reserve(1);
    const std::tuple source(colour.primaries, colour.transfer, colour.matrix, colour.full_range);
    if (std::exchange(tone_tables_source_, source) != source)
        stream_.copy(tables, make_tone_tables(colour, plan_.peak_nits, plan_.colour).get(), sizeof(ToneTables));
    return tables;
}

Canvas FilterChain::to_8_bits(const Surface& surface, const h264::Colour& colour) {
    const Canvas to = canvas_in(reduced_[pictures_++ % 2], surface.width, surface.height);
    if (is_hdr(colour)) {
        const ToneMapKernel kernel{surface, to, tone_tables_for(colour)};
        compute::launch(stream_, kernel.warps(), kernel);
    } else {
        compute::launch(stream_, spans_in(to), ReduceDepthKernel{surface, to, colour.full_range});
    }
    return to;
}

Canvas FilterChain::deinterlace(const Canvas& frame, Scan scan) {
    const Canvas to = canvas_in(deinterlaced_, frame.width, frame.height);
    const DeinterlaceKernel kernel{std::exchange(previous_, frame), frame, to, scan == Scan::top_field_first};
    compute::launch(stream_, spans_in(to), kernel);
    return to;
}

Canvas FilterChain::turn(const Surface& surface) {
    Canvas to = canvas_in(turned_, surface.width, surface.height);
    if (plan_.orientation.swaps_sides()) std::swap(to.width, to.height);
    compute::launch(stream_, spans_in(to), TurnKernel{surface, to, plan_.orientation});
    return to;
}

View FilterChain::apply(const Decoded& picture) {
    const bool interlaced = picture.scan != Scan::progressive;
    const bool is_plain = picture.surface.depth == Surface::Depth::eight && !is_hdr(picture.colour) && !interlaced;
    if (!interlaced) previous_ = {};
    if (is_plain && plan_.orientation.is_upright()) return picture.surface.view(picture.on_device);

    Surface surface = on_gpu_ && !picture.on_device ? upload(picture.surface) : picture.surface;
    if (!is_plain) {
        const Canvas frame = to_8_bits(surface, picture.colour);
        surface = (interlaced ? deinterlace(frame, picture.scan) : frame).surface();
    }
    if (!plan_.orientation.is_upright()) surface = turn(surface).surface();
    return surface.view(on_gpu_);
}

}  // namespace warp264::picture
