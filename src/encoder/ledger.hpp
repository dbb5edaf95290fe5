#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "encoder/encoder.hpp"
#include "encoder/rate/decoder_buffer.hpp"
#include "encoder/schedule/task_builder.hpp"

namespace warp264::encoder {

// The frames under way. As they get done it checks their exact sizes against the decoder's buffer, in coding order,
// and delivers them. At one that does not fit it stops, until that frame and all later ones are taken back.
class Ledger {
public:
    struct Entry {
        Frame frame;
        TaskBuilder::References references;  // before it
        bool can_shrink;
        std::optional<CodedFrame> coded;
    };
    struct Verdict {
        double bits;
        double filler_bits;
        bool accepted;
    };

    // `on_rejection` is called from the thread that adds a result.
    Ledger(const DecoderBuffer& buffer, std::function<void(Packet&&)> deliver, std::function<void()> on_rejection);

    // From any thread. Throws if a frame that cannot shrink does not fit.
    void add_result(int64_t coding_number, CodedFrame coded);
    void cancel();

    // The rest is for one thread.
    void open(Entry entry);

    // Waits until fewer than `count` frames are under way. Returns false if one is rejected first.
    bool await_fewer_than(size_t count);

    // Each frame's, once, in coding order. It waits for one.
    Verdict next_verdict();

    [[nodiscard]] bool has_rejection();
    std::deque<Entry> take_back();

private:
    template <class Condition>
    std::unique_lock<std::mutex> await(Condition condition);
    std::optional<Packet> judge(Entry& entry);

    DecoderBuffer buffer_;
    std::function<void(Packet&&)> deliver_;
    std::function<void()> on_rejection_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Entry> entries_;
    std::deque<Verdict> verdicts_;
    bool delivering_ = false;
    bool rejected_ = false;
    bool cancelled_ = false;
};

}  // namespace warp264::encoder
