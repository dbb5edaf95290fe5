#include "encoder/entropy/arithmetic_coder.hpp"

#include <gtest/gtest.h>

#include <random>

#include "h264/bit_writer.hpp"
#include "round_trip.hpp"

namespace warp264::test {
namespace {

using h264::Bin;
using Slice = encoder::ArithmeticCoder::Slice;

// The flow charts of clause 9.3.4, bit by bit. It is a Sink.
class SerialCoder {
public:
    explicit SerialCoder(const Slice& slice) {
        for (int context = 0; context < h264::context_count; ++context) {
            const int state = h264::initial_state(slice.type, slice.qp, context);
            contexts_.push_back({state / 2, state % 2 != 0});
        }
    }

    void decision(int context, bool bin) {
        auto& [index, likely] = contexts_[context];
        const int unlikely_range = h264::lps_range[index][range_ >> 6 & 3];
        range_ -= unlikely_range;
        if (bin != likely) {
            low_ += std::exchange(range_, unlikely_range);
            likely ^= index == 0;
            index = h264::state_after_lps[index];
        } else {
            index = std::min(index + 1, 62);
        }
        renormalise();
    }

    void bypass(uint32_t bits, int count) {
        for (; count-- > 0; ++bin_count) {
            low_ = 2 * low_ + int(bits >> count & 1) * range_;
            settle(512);
        }
    }

    void terminate(bool bin) {
        range_ -= 2;
        if (bin) low_ += std::exchange(range_, 2);
        renormalise();
        if (!bin) return;
        put((low_ >> 9 & 1) != 0);
        out.bits(low_ >> 7 | 1, 2);
        out.align_with(false);
    }

    h264::BitWriter out;
    size_t bin_count = 0;

private:
    struct Context {
        int index;
        bool likely;
    };

    void renormalise() {
        for (++bin_count; range_ < 256; range_ *= 2, low_ *= 2) settle(256);
    }

    void settle(int quarter) {
        const int quarters = std::min(low_ / quarter, 2);
        low_ -= quarters * quarter;
        if (quarters == 1)
            ++outstanding_;
        else
            put(quarters == 2);
    }

    void put(bool bit) {
        if (!std::exchange(is_first_, false)) out.flag(bit);
        for (; outstanding_ > 0; --outstanding_) out.flag(!bit);
    }

    std::vector<Context> contexts_;
    int low_ = 0;
    int range_ = 510;
    int outstanding_ = 0;
    bool is_first_ = true;
};

// Some kinds never let the coder forget how it started, and some make long chains of carries.
enum class Kind { mixed, never_unlikely, alternating, periodic, bypassed_ones, always_unlikely, count };

template <class Sink>
void write_bins(Sink& sink, Kind kind, int count, uint32_t seed) {
    std::mt19937 random(seed);
    for (int n = 1; n < count; ++n) {
        const auto context = int(random() % (1 + random() % h264::context_count));
        if (kind == Kind::never_unlikely)
            n % 2 == 0 ? sink.decision(11, true) : sink.terminate(false);
        else if (kind == Kind::alternating)
            sink.decision(n / 5000, n % 2 == 0);
        else if (kind == Kind::periodic)
            sink.decision(n % 3, n % 21 < 6);
        else if (kind == Kind::bypassed_ones)
            sink.bypass(n % 1500 == 0 ? random() : 255, 8);
        else if (kind == Kind::always_unlikely)
            sink.decision(n % h264::context_count, n / h264::context_count % 2 == 0);
        else if (random() % 8 == 0)
            sink.bypass(random(), 1 + context % 8);
        else
            sink.decision(context, int(random() % 17) < context % 17);
    }
    sink.terminate(true);
}

void expect_serial_bytes(compute::Device& device) {
    constexpr int piece = h264::piece_bins;
    std::vector<Bin> bins;
    std::vector<Slice> slices;
    std::vector<SerialCoder> wanted;
    for (int kind = 0; kind < int(Kind::count); ++kind)
        for (const int count : {1, 2, 33, piece - 1, piece, piece + 1, 2 * piece, 40 * piece + 7}) {
            const auto seed = uint32_t(slices.size());
            const auto put = [&](Bin bin) { bins.push_back(bin); };
            h264::BinPacker<decltype(put)> packer{put};
            write_bins(packer, Kind(kind), count, seed);
            slices.push_back({int(bins.size()), h264::SliceType(seed % 3), int(7 * seed % 52)});
            write_bins(wanted.emplace_back(slices.back()), Kind(kind), count, seed);
        }
    compute::Arena on_device(device);
    compute::Arena mapped(device, compute::Memory::mapped);
    const auto stream = device.make_stream();
    Bin* const uploaded = compute::Reusable<Bin>(on_device).upload(*stream, bins);
    const auto coded = encoder::ArithmeticCoder(on_device, mapped).code(*stream, uploaded, slices);
    ASSERT_EQ(coded.size(), slices.size());
    for (size_t slice = 0; slice < slices.size(); ++slice) {
        std::vector<uint8_t> bytes;
        EXPECT_EQ(h264::join_pieces(coded[slice], bytes), wanted[slice].bin_count) << slice;
        EXPECT_TRUE(bytes == std::move(wanted[slice].out).take()) << slice;
    }
}

TEST(ArithmeticCoder, GivesTheBytesOfASerialOne) { expect_serial_bytes(*compute::open_cpu()); }

TEST(Gpu, ArithmeticCoderGivesTheBytesOfASerialOne) {
    const auto gpu = gpu_if_any();
    if (!gpu) GTEST_SKIP() << "no GPU";
    expect_serial_bytes(*gpu);
}

}  // namespace
}  // namespace warp264::test
