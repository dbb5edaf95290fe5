#include "h264/headers.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "h264/bit_writer.hpp"
#include "h264/cabac.hpp"
#include "h264/plane.hpp"

namespace warp264::h264 {
namespace {

enum class NalType { slice = 1, idr_slice = 5, sei = 6, sps = 7, pps = 8, delimiter = 9, filler = 12 };

constexpr int frame_number_bits = 6;
constexpr int order_count_bits = 8;
constexpr int initial_qp = 26;

void append_nal(NalType type, int importance, std::span<const uint8_t> payload, std::vector<uint8_t>& out) {
    out.insert(out.end(), {0, 0, 0, 1, uint8_t(importance << 5 | static_cast<int>(type))});
    const uint8_t* const end = payload.data() + payload.size();
    for (const uint8_t* rest = payload.data(); rest != end;) {
        const auto* zero = static_cast<const uint8_t*>(std::memchr(rest, 0, end - rest));
        const bool is_escaped = zero != nullptr && end - zero > 2 && zero[1] == 0 && zero[2] <= 3;
        const uint8_t* const next = zero == nullptr ? end : zero + (is_escaped ? 2 : 1);
        out.insert(out.end(), std::exchange(rest, next), next);
        if (is_escaped) out.push_back(3);
    }
}

void write_pixel_aspect(BitWriter& out, Ratio aspect) {
    out.flag(aspect.numerator > 0);
    if (aspect.numerator <= 0) return;
    constexpr int square = 1;
    constexpr int extended = 255;
    out.bits(aspect.numerator == aspect.denominator ? square : extended, 8);
    if (aspect.numerator == aspect.denominator) return;
    const double excess = std::max(aspect.numerator, aspect.denominator) / 65535.0;
    const int common = std::gcd(aspect.numerator, aspect.denominator);
    const double divisor = std::max<double>(excess, common);
    const auto width = std::max(1L, std::lround(aspect.numerator / divisor));
    const auto height = std::max(1L, std::lround(aspect.denominator / divisor));
    out.bits(width / std::gcd(width, height), 16);
    out.bits(height / std::gcd(width, height), 16);
}

void write_colour(BitWriter& out, const Colour& colour) {
    constexpr int unspecified = 2;
    const bool described =
        colour.primaries != unspecified || colour.transfer != unspecified || colour.matrix != unspecified;
    out.flag(described || colour.full_range);
    if (described || colour.full_range) {
        out.bits(5, 3);  // video_format: unspecified
        out.flag(colour.full_range);
        out.flag(described);
        if (described)
            for (const int code : {colour.primaries, colour.transfer, colour.matrix}) out.bits(code, 8);
    }
    out.flag(colour.chroma_location != 0);
    if (colour.chroma_location != 0)
        for (int field = 0; field < 2; ++field) out.ue(colour.chroma_location);
}

void write_vui(BitWriter& out, const Sequence& sequence) {
    const VideoFormat& format = sequence.format;
    write_pixel_aspect(out, format.pixel_aspect);
    out.flag(false);  // overscan_info_present_flag
    write_colour(out, format.colour);
    out.flag(true);  // timing_info_present_flag; a frame lasts two ticks
    out.bits(format.frame_rate.denominator, 32);
    out.bits(2 * int64_t{format.frame_rate.numerator}, 32);
    out.flag(format.constant_frame_rate);
    out.bits(0, 3);  // no HRD parameters of either kind, no pic_struct
    out.flag(true);  // bitstream_restriction_flag
    out.flag(true);  // motion_vectors_over_pic_boundaries_flag
    out.ue(0);       // max_bytes_per_pic_denom: no limit
    out.ue(0);       // max_bits_per_mb_denom: no limit
    out.ue(std::bit_width(4U * horizontal_mv_range) - 1);
    out.ue(std::bit_width(4U * sequence.level.vertical_mv_range) - 1);
    out.ue(sequence.reorder_depth);
    out.ue(sequence.buffered_frames);
}

std::vector<uint8_t> sps_payload(const Sequence& sequence) {
    const VideoFormat& format = sequence.format;
    const Grid grid = sequence.grid();
    BitWriter out;
    out.bits(static_cast<int>(sequence.profile), 8);
    out.flag(sequence.profile == Profile::baseline);
    out.flag(sequence.profile != Profile::high);  // Main decoders can play it.
    out.bits(0, 6);
    out.bits(sequence.level.idc, 8);
    out.ue(0);  // seq_parameter_set_id
    if (sequence.profile == Profile::high) {
        out.ue(1);       // chroma_format_idc: 4:2:0
        out.ue(0);       // 8-bit luma
        out.ue(0);       // 8-bit chroma
        out.bits(0, 2);  // no lossless mode, no scaling matrices
    }
    out.ue(frame_number_bits - 4);
    out.ue(0);  // pic_order_cnt_type
    out.ue(order_count_bits - 4);
    out.ue(sequence.buffered_frames);
    out.flag(false);  // gaps_in_frame_num_value_allowed_flag
    out.ue(grid.columns - 1);
    out.ue(grid.rows - 1);
    out.flag(true);  // frame_mbs_only_flag
    out.flag(true);  // direct_8x8_inference_flag
    const int right = 16 * grid.columns - format.width;
    const int bottom = 16 * grid.rows - format.height;
    out.flag(right != 0 || bottom != 0);
    if (right != 0 || bottom != 0)
        for (const int crop : {0, right, 0, bottom}) out.ue(crop / 2);
    out.flag(true);
    write_vui(out, sequence);
    out.trailing_bits();
    return std::move(out).take();
}

std::vector<uint8_t> pps_payload(const Sequence& sequence) {
    BitWriter out;
    out.ue(0);  // pic_parameter_set_id
    out.ue(0);  // seq_parameter_set_id
    out.flag(sequence.uses_cabac());
    out.flag(false);  // bottom_field_pic_order_in_frame_present_flag
    out.ue(0);        // one slice group
    out.ue(0);        // one picture in the first list, unless a slice says otherwise
    out.ue(0);        // and one in the second
    const bool weights = sequence.profile != Profile::baseline;
    out.flag(weights);             // explicit in P slices
    out.bits(weights ? 2 : 0, 2);  // implicit in B slices
    out.se(initial_qp - 26);
    out.se(0);  // pic_init_qs_minus26
    out.se(sequence.chroma_qp_offset);
    out.bits(0, 3);  // no deblocking control, constrained intra or redundant pictures
    if (sequence.profile == Profile::high) {
        out.flag(true);   // transform_8x8_mode_flag
        out.flag(false);  // pic_scaling_matrix_present_flag
        out.se(sequence.chroma_qp_offset);
    }
    out.trailing_bits();
    return std::move(out).take();
}

void write_lists(BitWriter& out, const SliceHeader& header) {
    const int lists = header.type == SliceType::b ? 2 : 1;
    const bool longer = header.lists[0].size() > 1 || header.lists[1].size() > 1;
    out.flag(longer);
    if (longer)
        for (int list = 0; list < lists; ++list) out.ue(header.lists[list].size() - 1);
    for (int list = 0; list < lists; ++list) {
        out.flag(!header.list_is_default[list]);
        if (header.list_is_default[list]) continue;
        ReferenceAge previous = 0;
        for (const ReferenceAge age : header.lists[list]) {
            out.ue(age > previous ? 0 : 1);
            out.ue(std::abs(age - previous) - 1);
            previous = age;
        }
        out.ue(3);  // the end of the modifications
    }
}

void write_weights(BitWriter& out, const SliceHeader& header) {
    const Weights& weights = header.weights;
    for (int kind = 0; kind < 2; ++kind) out.ue(weights.used ? Weight::log2_unit : 0);
    if (!weights.used) return out.bits(0, 2 * static_cast<int>(header.lists[0].size()));
    for (int component = 0; component < 3; ++component) {
        if (component < 2) out.flag(true);  // One flag covers both chroma planes.
        out.se(weights.of[component].scale);
        out.se(weights.of[component].offset);
    }
}

void write_marking(BitWriter& out, const SliceHeader& header) {
    if (header.type == SliceType::i) return out.bits(0, 2);  // earlier pictures are shown; not long-term
    const bool commands = !header.dropped.empty() && !header.drops_by_itself;
    out.flag(commands);
    if (!commands) return;
    for (const ReferenceAge age : header.dropped) {
        out.ue(1);
        out.ue(age - 1);
    }
    out.ue(0);
}

BitWriter start_slice(const Sequence& sequence, const SliceHeader& header, int number) {
    const bool idr = header.type == SliceType::i;
    BitWriter out;
    out.ue(number * sequence.slice_rows * sequence.grid().columns);  // first_mb_in_slice
    out.ue(static_cast<int>(header.type));
    out.ue(0);  // pic_parameter_set_id
    out.bits(header.frame_number, frame_number_bits);
    if (idr) out.ue(header.idr_id);
    out.bits(2 * int64_t{header.display_position}, order_count_bits);
    if (header.type == SliceType::b) out.flag(true);  // direct_spatial_mv_pred_flag
    if (!idr) write_lists(out, header);
    if (header.type == SliceType::p && sequence.profile != Profile::baseline) write_weights(out, header);
    if (header.marked) write_marking(out, header);
    if (!idr && sequence.uses_cabac()) out.ue(0);  // cabac_init_idc
    out.se(header.qp - initial_qp);
    return out;
}

// The slice data of CAVLC, where a decision says whether a macroblock is skipped.
void pack_bits(std::span<const Bin> bins, BitWriter& out) {
    uint32_t skipped = 0;
    for (const Bin bin : bins) {
        if (bin >= bypass_run)
            out.bits(bin & 255, bin >> 8 & 15);
        else if (bin % 2 != 0)
            ++skipped;
        else
            out.ue(std::exchange(skipped, 0));
    }
    if (skipped > 0) out.ue(skipped);
    out.trailing_bits();
}

}  // namespace

std::vector<uint8_t> write_parameter_sets(const Sequence& sequence) {
    std::vector<uint8_t> out;
    append_nal(NalType::sps, 3, sps_payload(sequence), out);
    append_nal(NalType::pps, 3, pps_payload(sequence), out);
    return out;
}

std::vector<uint8_t> write_picture(const Sequence& sequence, const SliceHeader& header,
                                   std::span<const SliceData> slices) {
    const bool idr = header.type == SliceType::i;
    std::vector<uint8_t> bytes;
    size_t bins = 0;
    for (int number = 0; const SliceData& slice : slices) {
        BitWriter out = start_slice(sequence, header, number++);
        if (!sequence.uses_cabac()) pack_bits(slice.codes, out);
        out.align_with(true);
        std::vector<uint8_t> payload = std::move(out).take();
        if (sequence.uses_cabac()) bins += join_pieces(slice, payload);
        append_nal(idr ? NalType::idr_slice : NalType::slice, idr ? 3 : header.marked ? 2 : 0, payload, bytes);
    }
    // Clause 7.4.2.10 limits the bins that a picture may have for its bytes, and has it padded with cabac_zero_words.
    const size_t start_code_bytes = 4 * slices.size();
    const size_t free_bins = size_t{96} * sequence.grid().count();
    while (3 * bins > 32 * (bytes.size() - start_code_bytes) + 3 * free_bins) bytes.insert(bytes.end(), {0, 0, 3});
    return bytes;
}

void append_delimiter(std::vector<uint8_t>& out) {
    constexpr uint8_t any_slice_type = 0xf0;
    append_nal(NalType::delimiter, 0, {&any_slice_type, 1}, out);
}

void append_sei(uint32_t type, std::span<const uint8_t> message, std::vector<uint8_t>& out) {
    std::vector<uint8_t> payload;
    for (const size_t number : {size_t{type}, message.size()}) {
        payload.resize(payload.size() + number / 255, 255);
        payload.push_back(number % 255);
    }
    payload.insert(payload.end(), message.begin(), message.end());
    payload.push_back(0x80);
    append_nal(NalType::sei, 0, payload, out);
}

void append_filler(size_t bytes, std::vector<uint8_t>& out) {
    constexpr size_t framing_bytes = 5;
    std::vector<uint8_t> payload(std::max(bytes, framing_bytes + 1) - framing_bytes, 0xff);
    payload.back() = 0x80;
    append_nal(NalType::filler, 0, payload, out);
}

}  // namespace warp264::h264
