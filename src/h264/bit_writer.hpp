#pragma once
#include <bit>
#include <cstdint>
#include <vector>

namespace warp264::h264 {

// Writes header fields, the highest bit first.
class BitWriter {
public:
    // At most 56 at a time.
    void bits(uint64_t value, int count) {
        pending_ = pending_ << count | (value & ((uint64_t{1} << count) - 1));
        for (pending_bits_ += count; pending_bits_ >= 8;)
            bytes_.push_back(static_cast<uint8_t>(pending_ >> (pending_bits_ -= 8)));
    }
    void flag(bool value) { bits(value ? 1 : 0, 1); }
    void ue(uint32_t value) {
        const uint64_t code = uint64_t{value} + 1;
        const int length = static_cast<int>(std::bit_width(code));
        bits(0, length - 1);
        bits(code, length);
    }
    void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }
    void align_with(bool value) {
        while (pending_bits_ != 0) flag(value);
    }
    void trailing_bits() {
        flag(true);
        align_with(false);
    }

    // The whole bytes.
    std::vector<uint8_t> take() && { return std::move(bytes_); }

private:
    std::vector<uint8_t> bytes_;
    uint64_t pending_ = 0;
    int pending_bits_ = 0;
};

}  // namespace warp264::h264
