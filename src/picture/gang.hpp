// For kernels that give each macroblock a gang of four lanes, so that eight share a warp's work on addresses, sums and
// choices. To measure SATD, a gang's lanes must hold four lines in a row.
#pragma once
#include "compute/launch.hpp"
#include "h264/macroblock.hpp"
#include "picture/picture.hpp"

namespace warp264::picture {

inline constexpr int gang_lanes = 4;

class GangNumbering : public BlockNumbering<warp::width / gang_lanes> {
public:
    struct Place {
        int block, x, y;
        int member;
        bool writes;  // the first member, unless the gang is spare
    };

    using BlockNumbering::BlockNumbering;

    [[nodiscard]] WARP_FN warp::Lanes<Place> places_of(int index) const {
        return warp::map([&](warp::Lane lane) {
            const auto [block, x, y, is_spare] = place_of(index, lane / gang_lanes);
            return Place{block, x, y, lane % gang_lanes, !is_spare && lane % gang_lanes == 0};
        });
    }
};

WARP_FN warp::Lanes<int> gang_sums(const warp::Lanes<int>& lanes) { return warp::group_sum<gang_lanes>(lanes); }

WARP_FN void add_to(warp::Lanes<int>& totals, const warp::Lanes<int>& lanes) {
    totals = warp::map([&](warp::Lane lane) { return totals[lane] + lanes[lane]; });
}

// Sixteen samples side by side.
struct alignas(16) Line {
    warp::Row halves[2];
};

WARP_FN Line line_of(const h264::Plane& luma, int mb_x, int y) { return warp::as<Line>(luma.at(16 * mb_x, y)); }

WARP_FN int ssd(const Line& a, const Line& b) {
    return warp::ssd(a.halves[0], b.halves[0]) + warp::ssd(a.halves[1], b.halves[1]);
}

WARP_FN warp::Block half_of(const warp::Lanes<Line>& lines, int half) {
    return warp::map([&](warp::Lane lane) { return lines[lane].halves[half]; });
}

// A Line and up to two more samples.
struct LongLine {
    warp::Row rows[3];

    [[nodiscard]] WARP_FN Line from(int x) const {
        return {{warp::row_within(rows[0], rows[1], x & 3), warp::row_within(rows[1], rows[2], x & 3)}};
    }
};

// So many columns of a plane whose width is a multiple of eight. They may lie beyond its edges.
template <int columns>
class Band {
public:
    WARP_FN Band(const h264::Plane& plane, int x) : plane_(plane), x_(x) {}

    [[nodiscard]] WARP_FN LongLine line(int y) const {
        constexpr int count = (columns + 14) / 8;
        const int last = plane_.width - 8;
        const uint8_t* start = plane_.at(0, std::min(std::max(y, 0), plane_.height - 1));
        warp::Row words[count];
        WARP_UNROLLED
        for (int i = 0; i < count; ++i) {
            const int x = (x_ & ~7) + 8 * i;
            words[i] = warp::rearrange(warp::as<warp::Row>(start + uint32_t(std::min(std::max(x, 0), last))),
                                       x < 0      ? 0
                                       : x > last ? 0x77777777
                                                  : warp::in_order);
        }
        return {{warp::row_within(words[0], words[1], x_), warp::row_within(words[1], words[2], x_),
                 warp::row_within(words[2], words[count - 1], x_)}};
    }

private:
    h264::Plane plane_;
    int x_;
};

// Nearly linear interpolation by quarters, between the nearer of two samples and the farther, which may be the same.
struct Fraction {
    int near;
    int far;
    bool is_odd;

    WARP_FN explicit Fraction(int place)
        : near(int((place & 3) == 3)), far(int(((place + 1) & 2) != 0)), is_odd((place & 1) != 0) {}

    [[nodiscard]] WARP_FN warp::Row mix(warp::Row nearer, warp::Row farther) const {
        const warp::Row middle = warp::average(nearer, farther);
        // Rounding down the second time undoes the bias of the first.
        return warp::average_down(middle, is_odd ? nearer : middle);
    }
    [[nodiscard]] WARP_FN Line mix(const Line& nearer, const Line& farther) const {
        return {{mix(nearer.halves[0], farther.halves[0]), mix(nearer.halves[1], farther.halves[1])}};
    }
};

// The samples from (x, y), moved by `mv`.
WARP_FN Line moved_line(const h264::Plane& luma, int x, int y, h264::Mv mv) {
    const Band<17> band(luma, x + (mv.x >> 2));
    const Fraction across(mv.x);
    const Fraction down(mv.y);
    const LongLine nearer = band.line(y + (mv.y >> 2) + down.near);
    const LongLine farther = band.line(y + (mv.y >> 2) + down.far);
    return down.mix(across.mix(nearer.from(across.near), nearer.from(across.far)),
                    across.mix(farther.from(across.near), farther.from(across.far)));
}

}  // namespace warp264::picture
