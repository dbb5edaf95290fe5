#pragma once
#include <memory>
#include <optional>
#include <tuple>

#include "picture/turn.hpp"
#include "picture/uploader.hpp"
#include "picture/workshop.hpp"

namespace warp264::picture {

class Deinterlacer;
class Interpolator;
struct ToneTables;

struct Decoded {
    Surface surface;  // One in host memory is planar.
    bool on_device = false;
    h264::Colour colour;
    Scan scan = Scan::progressive;
};

// Makes decoded pictures of one size ready to encode, by the filters in their one order. The frame rate may change in
// the middle: what comes before runs for each picture that is taken, and the rest for each that is given.
// Nothing waits for the device, and every device gives the same bytes.
class FilterChain {
public:
    struct Plan {
        h264::VideoFormat format;  // of the decoded pictures, with the colour that HDR is mapped to
        int peak_nits = 0;         // of PQ content; 0 if unknown
        Orientation orientation;   // that makes them upright
        Filters filters{};
        OverlayMaker overlay{};  // may be empty
    };

    // All work is queued on `stream`, which must also be the one that makes the pictures on the device.
    // Throws std::runtime_error if the filters do not suit the format.
    FilterChain(compute::Device& device, compute::Stream& stream, const Plan& plan);
    ~FilterChain();
    FilterChain(const FilterChain&) = delete;
    FilterChain& operator=(const FilterChain&) = delete;

    // Of the results, but for their rate.
    [[nodiscard]] const h264::VideoFormat& format() const { return format_; }

    // Of device memory.
    [[nodiscard]] size_t most_bytes() const { return shop_.bytes(); }

    void take(const Decoded& picture);

    // Without filters, the result may be the picture that was taken. Otherwise it lasts until the next call of either.
    View give(Moment moment);

private:
    void add_early_filters(const Plan& plan);
    void add_late_filters(const Filters& filters);

    Surface upload(const Surface& surface);
    const ToneTables* tone_tables_for(const h264::Colour& colour);
    Canvas to_8_bits(const Surface& surface, const h264::Colour& colour);
    Canvas deinterlace(const Canvas& frame, Scan scan);

    Workshop shop_;
    h264::VideoFormat source_;
    int peak_nits_;
    h264::VideoFormat format_;

    // What any picture may turn out to need.
    compute::Arena& arena_;
    Uploader uploader_{arena_};
    compute::Reusable<uint8_t> reduced_{arena_};
    std::unique_ptr<Deinterlacer> deinterlacer_;
    compute::Reusable<ToneTables> tone_tables_{arena_};
    std::optional<std::tuple<int, int, int, bool>> tone_tables_source_;

    std::vector<Filter> early_;
    std::unique_ptr<Interpolator> interpolator_;
    std::vector<Filter> late_;
    Overlay overlay_;
    bool may_pass_through_;

    std::optional<View> untouched_;
    Canvas taken_;
};

}  // namespace warp264::picture
