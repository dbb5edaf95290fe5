#include "encoder/director.hpp"

namespace warp264::encoder {

Director::Director(compute::Device& device, compute::Arena& arena, const Settings& settings,
                   const h264::Sequence& sequence, const Effort& effort, const MemoryPlan& memory, Output output)
    : most_under_way_(memory.frames_under_way),
      least_rehearsed_(settings.rehearses_whole_clip ? settings.expected_frames : 0),
      rate_control_(settings, sequence),
      builder_(device, arena, sequence, effort, output.with_reconstruction),
      ledger_(settings, sequence, std::move(output.on_packet), [this] { segments_.push({}); }),  // wakes `fetch`
      coder_(device, arena, sequence, memory.frames_in_wavefront, output.with_reconstruction) {}

void Director::cancel() {
    segments_.cancel();
    rehearsed_.cancel();
    ledger_.cancel();
    coder_.cancel();
}

// Returns false after the last segment.
bool Director::fetch() {
    std::optional<Segment> segment = segments_.pop();
    if (segment) std::ranges::move(*segment, std::back_inserter(pending_));
    return segment.has_value();
}

void Director::run() {
    // A clip that ends within the lookahead's sight is rehearsed whole; of others, the first segment.
    while (fetch() && (pending_.front().sight->reaches_the_end || std::ssize(pending_) < least_rehearsed_)) {
    }
    if (!pending_.empty()) rehearse();
    for (;;) {
        if (ledger_.has_rejection())
            go_back();
        else if (!pending_.empty())
            start_frame();
        else if (!fetch() && ledger_.await_fewer_than(1))
            break;
    }
    while (!rate_control_.knows_all_sizes()) hear_verdict();
    coder_.close();
}

void Director::rehearse() {
    std::vector<FrameOutlook> outlooks;
    for (const Frame& frame : pending_) outlooks.push_back(frame.outlooks().front());
    while (const std::optional<int> qp_q8 = rate_control_.rehearsal_qp_q8(pending_.front(), outlooks)) {
        std::vector<double> bits(pending_.size());
        for (size_t started = 0, heard = 0; heard < bits.size();) {
            if (started < bits.size() && started - heard < most_under_way_) {
                TaskPointer task = builder_.build(pending_[started], *qp_q8);
                task->on_coded = [this, place = started++](CodedFrame&& coded) {
                    rehearsed_.push({place, 8.0 * double(coded.bytes.size())});
                };
                coder_.submit(std::move(task));
            } else if (const auto size = rehearsed_.pop()) {
                bits[size->first] = size->second;
                ++heard;
            }
        }
        rate_control_.report_rehearsal(outlooks, *qp_q8, bits);
    }
}

void Director::start_frame() {
    while (rate_control_.needs_a_size(pending_.front()))
        if (!hear_verdict()) return;
    if (!ledger_.await_fewer_than(most_under_way_)) return;
    const Frame& frame = pending_.front();
    const int qp_q8 = rate_control_.choose(frame);
    TaskBuilder::References before = builder_.references();
    TaskPointer task = builder_.build(frame, qp_q8);
    ledger_.open({frame, std::move(before), qp_q8 < most_base_qp_q8, task->job.slice_qp, {}});
    task->on_coded = [this, number = frame.coding_number](CodedFrame&& coded) {
        ledger_.add_result(number, std::move(coded));
    };
    coder_.submit(std::move(task));
    pending_.pop_front();
}

// Returns false if it was a rejection, and the frames from that one on are pending again.
bool Director::hear_verdict() {
    const Ledger::Verdict verdict = ledger_.next_verdict();
    if (verdict.accepted) {
        rate_control_.report(verdict.bits, verdict.filler_bits);
        return true;
    }
    rate_control_.reject(verdict.bits);
    std::deque<Ledger::Entry> entries = ledger_.take_back();
    builder_.restore(std::move(entries.front().references));
    for (; !entries.empty(); entries.pop_back()) pending_.push_front(std::move(entries.back().frame));
    return false;
}

void Director::go_back() {
    while (hear_verdict()) {
    }
}

}  // namespace warp264::encoder
