#include "encoder/entropy/arithmetic_coder.hpp"

#include "compute/launch.hpp"
#include "encoder/entropy/range_kernel.hpp"

namespace warp264::encoder {

ArithmeticCoder::ArithmeticCoder(compute::Arena& on_device, compute::Arena& mapped)
    : pieces_(on_device), counts_(on_device), sorted_(on_device), first_pieces_(mapped), codes_(mapped) {}

void ArithmeticCoder::load_kernels(compute::Stream& stream) {
    compute::load<CountContextsKernel, SumContextsKernel, PlaceContextsKernel, ResolveContextsKernel, CodePiecesKernel>(
        stream);
}

std::vector<h264::SliceData> ArithmeticCoder::code(compute::Stream& stream, h264::Bin* bins,
                                                   std::span<const Slice> slices) {
    const auto slice_count = static_cast<int>(slices.size());
    int* const first_pieces = first_pieces_.reserve(slice_count + 1);
    std::vector<Piece> pieces;
    first_pieces[0] = 0;
    for (int number = 0, first = 0; number < slice_count; ++number) {
        const auto [end, type, qp] = slices[number];
        const int aligned = first & -piece_alignment;
        const int own_pieces = (end - aligned + h264::piece_bins - 1) / h264::piece_bins;
        first_pieces[number + 1] = first_pieces[number] + own_pieces;
        for (int piece = 1; piece <= own_pieces; ++piece, first = pieces.back().end)
            pieces.push_back({first, std::min(aligned + piece * h264::piece_bins, end), number, first_pieces[number],
                              first_pieces[number + 1], type, qp});
    }
    const auto count = static_cast<int>(pieces.size());
    ContextCounts* const counts = counts_.reserve(count + slice_count);
    const ContextSort sort{pieces_.upload(stream, pieces), bins, counts, counts + count,
                           sorted_.reserve(slices.back().end)};
    h264::PieceCode* const codes = codes_.reserve(count);
    compute::launch(stream, count, CountContextsKernel{sort});
    compute::launch(stream, slice_count * context_warps, SumContextsKernel{sort, first_pieces});
    compute::launch(stream, count, PlaceContextsKernel{sort});
    compute::launch(stream, compute::warps_for(count), ResolveContextsKernel{sort, count});
    compute::launch(stream, compute::warps_for(count), CodePiecesKernel{sort.pieces, count, bins, codes});
    stream.wait();
    std::vector<h264::SliceData> data(slice_count);
    for (int number = 0; number < slice_count; ++number) {
        const std::span own(codes + first_pieces[number], codes + first_pieces[number + 1]);
        h264::SliceData& slice = data[number];
        size_t words = 0;
        slice.pieces.reserve(own.size());
        for (const h264::PieceCode& code : own) words += slice.pieces.emplace_back(code.summary).words();
        slice.words.reserve(words);
        for (const h264::PieceCode& code : own)
            slice.words.insert(slice.words.end(), code.words, code.words + code.summary.words());
    }
    return data;
}

}  // namespace warp264::encoder
