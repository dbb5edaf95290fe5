#pragma once
#include <bit>
#include <cstdint>
#include <vector>

namespace warp264::h264 {

// Writes header fields, the highest bit first.
class BitWriter {
public:
    void flag(bool value) {
        if (free_bits_ == 0) {
            bytes_.push_back(0);
            free_bits_ = 8;
        }
        bytes_.back() |= int(value) << --free_bits_;
    }
    void bits(uint64_t value, int count) {
        while (count-- > 0) flag((value >> count & 1) != 0);
    }
    void ue(uint32_t value) {
        const uint64_t code = uint64_t{value} + 1;
        const int length = static_cast<int>(std::bit_width(code));
        bits(0, length - 1);
        bits(code, length);
    }
    void se(int value) { ue(value > 0 ? 2 * value - 1 : -2 * value); }
    void align_with(bool value) {
        while (free_bits_ != 0) flag(value);
    }
    void trailing_bits() {
        flag(true);
        align_with(false);
    }

    std::vector<uint8_t> take() && { return std::move(bytes_); }

private:
    std::vector<uint8_t> bytes_;
    int free_bits_ = 0;
};

}  // namespace warp264::h264
