#include "compute/queue.hpp"

#include <gtest/gtest.h>

#include <future>

namespace warp264::compute {
namespace {

TEST(Queue, DeliversEverythingFromTwoProducersInOrder) {
    constexpr int count = 5000;
    Queue<std::pair<int, int>> queue(3, 2);
    const auto produce = [&](int producer) {
        for (int item = 0; item < count; ++item) queue.push({producer, item});
        queue.close();
    };
    const auto first = std::async(std::launch::async, produce, 0);
    const auto second = std::async(std::launch::async, produce, 1);
    std::array<int, 2> next{};
    while (const auto item = queue.pop()) EXPECT_EQ(item->second, next[item->first]++);
    EXPECT_EQ(next, (std::array{count, count}));
}

TEST(Queue, CancelFreesThoseWhoWait) {
    Queue<int> full(1), empty(1);
    full.push(0);
    auto producer = std::async(std::launch::async, [&] { full.push(1); });
    auto consumer = std::async(std::launch::async, [&] { empty.pop(); });
    full.cancel();
    empty.cancel();
    EXPECT_THROW(producer.get(), Cancelled);
    EXPECT_THROW(consumer.get(), Cancelled);
}

}  // namespace
}  // namespace warp264::compute
