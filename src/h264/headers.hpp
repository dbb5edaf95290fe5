// Clause 7.3: parameter sets, slice headers and NAL units.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "h264/level.hpp"
#include "h264/macroblock.hpp"
#include "h264/plane.hpp"
#include "h264/video_format.hpp"
#include "h264/weights.hpp"

namespace warp264::h264 {

// What holds for a whole stream.
struct Sequence {
    VideoFormat format;
    Profile profile = Profile::high;
    Level level{};
    int buffered_frames = 1;
    int reorder_depth = 0;
    int chroma_qp_offset = 0;
    int slice_rows = INT32_MAX;  // of macroblocks

    [[nodiscard]] Grid grid() const { return Grid::covering(format.width, format.height); }
    [[nodiscard]] int slices() const { return (grid().rows - 1) / slice_rows + 1; }
    [[nodiscard]] bool uses_cabac() const { return profile != Profile::baseline; }
};

// A reference picture is named by how many reference pictures ago it was coded: 1 for the latest.
using ReferenceAge = int;

struct SliceHeader {
    SliceType type = SliceType::i;  // An I slice is an IDR picture.
    bool marked = true;             // as a reference
    int frame_number = 0;           // marked pictures since the IDR
    int display_position = 0;       // frames since the IDR
    int idr_id = 0;
    std::array<std::vector<ReferenceAge>, 2> lists;
    std::array<bool, 2> list_is_default{true, true};
    std::vector<ReferenceAge> dropped;  // stop being references after this picture
    bool drops_by_itself = false;       // The sliding window does just that.
    Weights weights{};
    int qp = 26;
};

// The SPS and the PPS, as Annex B.
std::vector<uint8_t> write_parameter_sets(const Sequence& sequence);

struct SliceData;

// All slices of a picture, as Annex B.
std::vector<uint8_t> write_picture(const Sequence& sequence, const SliceHeader& header,
                                   std::span<const SliceData> slices);

// NAL units that precede a picture's slices: an access unit delimiter, and one message of supplemental information.
void append_delimiter(std::vector<uint8_t>& out);
void append_sei(uint32_t type, std::span<const uint8_t> message, std::vector<uint8_t>& out);

// A NAL unit of at least so many bytes that decoders ignore, to follow a slice.
void append_filler(size_t bytes, std::vector<uint8_t>& out);

}  // namespace warp264::h264
