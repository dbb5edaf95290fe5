#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <random>
#include <utility>

#include "../media/wrapped_cpu.hpp"
#include "compute/fixed_point.hpp"
#include "encoder/schedule/specialities.hpp"
#include "round_trip.hpp"

namespace warp264::test {
namespace {

constexpr int all_steps = (1 << encoder::step_count) - 1;

std::vector<std::vector<int>> groups_of(const std::vector<int>& sizes) {
    std::vector<std::vector<int>> groups;
    for (int first = 0; const int size : sizes) {
        std::vector<int>& group = groups.emplace_back(size);
        std::iota(group.begin(), group.end(), std::exchange(first, first + size));
    }
    return groups;
}

TEST(Specialities, EachStepHasItsGroupsAndStraysTakeAny) {
    for (const auto& sizes : {std::vector{8, 16, 16, 16, 16, 16, 18, 18}, std::vector{30, 2, 2, 2}}) {
        const auto groups = groups_of(sizes);
        const encoder::Specialities specialities = encoder::assign_specialities(groups);
        int preferred = 0;
        for (const auto& group : groups) {
            for (const int processor : group) EXPECT_EQ(specialities[processor], specialities[group[0]]);
            EXPECT_NE(specialities[group[0]], all_steps);
            preferred |= specialities[group[0]];
        }
        EXPECT_EQ(preferred, all_steps);
        EXPECT_EQ(specialities[groups.back().back() + 1], all_steps);
    }
}

TEST(Specialities, TooFewGroupsHaveNone) {
    for (const int steps : encoder::assign_specialities(groups_of({16, 16, 16}))) ASSERT_EQ(steps, all_steps);
}

// As on a GPU, each allocation ends the wavefront's launch before another frame is posted.
class CountingCpu final : public WrappedCpu {
public:
    void* allocate(size_t bytes, compute::Memory memory) override {
        ++allocations_;
        return WrappedCpu::allocate(bytes, memory);
    }
    [[nodiscard]] uint64_t memory_epoch() const override { return allocations_; }

private:
    std::atomic<uint64_t> allocations_ = 0;
};

TEST(Wavefront, LaunchesThatEndForNewMemoryChangeNoByte) {
    const Footage footage = make_footage(Content::pan, 112, 80, 60, 1);
    CountingCpu counting;
    EXPECT_TRUE(encode(counting, settings_for(footage), footage).bytes() ==
                encode(*compute::open_cpu(1), settings_for(footage), footage).bytes());
}

TEST(Divisor, DividesExactly) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 20'000; ++trial) {
        const int divisor = 1 + int(random() >> (2 + trial % 30));
        const int multiple = int(random() >> 1) / divisor * divisor;
        for (const int number : {0, multiple, std::max(multiple - 1, 0), INT32_MAX})
            ASSERT_EQ(number / warp::Divisor(divisor), number / divisor) << number << " by " << divisor;
    }
}

}  // namespace
}  // namespace warp264::test
