#pragma once
#include <array>
#include <optional>
#include <tuple>

#include "compute/arena.hpp"
#include "h264/video_format.hpp"
#include "picture/surface.hpp"
#include "picture/turn.hpp"

namespace warp264::picture {

struct ToneTables;

enum class Scan { progressive, top_field_first, bottom_field_first };

struct Decoded {
    Surface surface;  // One in host memory is planar.
    bool on_device = false;
    h264::Colour colour;
    Scan scan = Scan::progressive;
};

// Makes decoded pictures of one size ready to encode. In this order, and each only where it is needed: tone mapping or
// the reduction to 8 bits, deinterlacing, turning. Every device gives the same bytes.
class FilterChain {
public:
    struct Plan {
        h264::Colour colour;  // that HDR is mapped to
        int peak_nits = 0;    // of PQ content; 0 if unknown
        Orientation orientation;
    };

    // All work is queued on `stream`, which must also be the one that makes the pictures on the device.
    FilterChain(compute::Device& device, compute::Stream& stream, const Plan& plan);

    // The result may be the picture itself. Otherwise it lasts until the next call.
    View apply(const Decoded& picture);

    // Of device memory.
    static size_t most_bytes(int width, int height);

private:
    using Memory = compute::Reusable<uint8_t>;

    Surface upload(const Surface& surface);
    const ToneTables* tone_tables_for(const h264::Colour& colour);
    Canvas to_8_bits(const Surface& surface, const h264::Colour& colour);
    Canvas deinterlace(const Canvas& frame, Scan scan);
    Canvas turn(const Surface& surface);

    bool on_gpu_;
    compute::Stream& stream_;
    Plan plan_;
    compute::Arena arena_;
    Memory uploaded_{arena_};
    std::array<Memory, 2> reduced_{Memory(arena_), Memory(arena_)};  // in turns, so that the previous one stays
    Memory deinterlaced_{arena_};
    Memory turned_{arena_};
    size_t pictures_ = 0;
    Canvas previous_;  // if it was interlaced
    compute::Reusable<ToneTables> tone_tables_{arena_};
    std::optional<std::tuple<int, int, int, bool>> tone_tables_source_;
};

}  // namespace warp264::picture
