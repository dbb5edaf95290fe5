#include "picture_buffer_model.hpp"

#include <algorithm>
#include <stdexcept>

namespace warp264::test {
namespace {

// Reads the first NAL unit.
class BitReader {
public:
    explicit BitReader(const std::vector<uint8_t>& annex_b) {
        for (size_t i = 4; i < std::min<size_t>(annex_b.size(), 200); ++i)
            if (annex_b[i] != 3 || annex_b[i - 1] != 0 || annex_b[i - 2] != 0) bytes_.push_back(annex_b[i]);
    }
    int64_t bits(int count) {
        int64_t value = 0;
        for (; count > 0; --count, ++place_) value = 2 * value + (bytes_.at(place_ / 8) >> (7 - place_ % 8) & 1);
        return value;
    }
    bool flag() { return bits(1) != 0; }
    int ue() {
        int zeros = 0;
        while (!flag()) ++zeros;
        return (1 << zeros) - 1 + int(bits(zeros));
    }
    void skip_codes(int count) {
        while (count-- > 0) ue();
    }

private:
    std::vector<uint8_t> bytes_;
    size_t place_ = 0;
};

struct Sps {
    bool baseline;
    int frame_number_bits;
    int order_count_bits;
};

void read_vui(BitReader& in, BufferUse& use) {
    if (in.flag() && in.bits(8) == 255) in.bits(32);
    if (in.flag()) in.flag();
    if (in.flag() && in.bits(5) % 2 != 0) in.bits(24);
    if (in.flag()) in.skip_codes(2);
    if (in.flag()) in.bits(32), in.bits(33);
    if (in.bits(4) != 1) throw std::runtime_error("the VUI must restrict the bitstream, without HRD parameters");
    in.flag();
    in.skip_codes(4);
    use.declared_reorder = in.ue();
    use.declared_frames = in.ue();
}

Sps read_sps(BitReader in, BufferUse& use) {
    const int64_t profile = in.bits(16) & 255;
    in.bits(16);
    in.ue();
    if (profile == 100) in.skip_codes(3), in.bits(2);
    Sps sps{profile == 66, in.ue() + 4, 0};
    in.ue();
    sps.order_count_bits = in.ue() + 4;
    use.declared_references = in.ue();
    in.flag();
    in.skip_codes(2);
    in.bits(2);
    if (in.flag()) in.skip_codes(4);
    if (in.flag()) read_vui(in, use);
    return sps;
}

struct Slice {
    bool idr = false;
    bool marked = false;
    bool weighted = false;
    bool sliding = true;
    int frame_number = 0;
    std::vector<int> listed;  // frame numbers
    std::vector<int> dropped;
};

Slice read_slice(BitReader in, const Sps& sps) {
    const int64_t nal = in.bits(8);
    Slice slice;
    slice.idr = nal % 32 == 5;
    slice.marked = nal >= 32;
    in.ue();
    const int type = in.ue() % 5;
    in.ue();
    slice.frame_number = int(in.bits(sps.frame_number_bits));
    if (slice.idr) return slice;
    const int wrap = (1 << sps.frame_number_bits) - 1;
    in.bits(sps.order_count_bits + (type == 1 ? 1 : 0));
    int first_list = 1;
    if (in.flag()) first_list += in.ue(), in.skip_codes(type);
    for (int list = 0; list <= type; ++list) {
        int number = slice.frame_number;
        if (!in.flag()) continue;
        for (int command = in.ue(); command != 3; command = in.ue())
            slice.listed.push_back(number = (number + (command == 0 ? -1 : 1) * (in.ue() + 1)) & wrap);
    }
    if (type == 0 && !sps.baseline) {
        in.skip_codes(2);
        for (int entry = 0; entry < 2 * first_list; ++entry)
            if (in.flag()) slice.weighted = true, in.skip_codes(entry % 2 == 0 ? 2 : 4);
    }
    slice.sliding = !slice.marked || !in.flag();
    while (!slice.sliding && in.ue() == 1) slice.dropped.push_back((slice.frame_number - in.ue() - 1) & wrap);
    return slice;
}

struct Stored {
    int frame_number;
    int64_t pts;
    bool reference;
};

Stored& find_reference(std::vector<Stored>& buffer, int frame_number) {
    const auto found =
        std::ranges::find_if(buffer, [&](const Stored& s) { return s.reference && s.frame_number == frame_number; });
    if (found == buffer.end()) throw std::runtime_error("a slice names a frame that is no reference");
    return *found;
}

}  // namespace

BufferUse model_picture_buffer(const Coded& coded) {
    BufferUse use;
    const Sps sps = read_sps(BitReader(coded.parameter_sets), use);
    std::vector<Stored> buffer;
    const auto references = [&] { return int(std::ranges::count(buffer, true, &Stored::reference)); };
    for (const encoder::Packet& packet : coded.packets) {
        if (packet.dts > packet.pts) throw std::runtime_error("a frame is shown before it is decoded");
        const Slice slice = read_slice(BitReader(packet.bytes), sps);
        use.weighted_slices += int(slice.weighted);
        for (const int number : slice.listed) find_reference(buffer, number);
        for (const int number : slice.dropped) find_reference(buffer, number).reference = false;
        for (Stored& stored : buffer) stored.reference = stored.reference && !slice.idr;
        if (slice.marked && slice.sliding && references() == use.declared_references)
            std::ranges::find(buffer, true, &Stored::reference)->reference = false;
        use.most_reorder = std::max(
            use.most_reorder, int(std::ranges::count_if(buffer, [&](const Stored& s) { return s.pts > packet.pts; })));
        buffer.push_back({slice.frame_number, packet.pts, slice.marked});
        std::erase_if(buffer, [&](const Stored& stored) { return !stored.reference && stored.pts <= packet.dts; });
        use.most_frames = std::max(use.most_frames, int(buffer.size()));
        use.most_references = std::max(use.most_references, references());
    }
    return use;
}

}  // namespace warp264::test
