#include "media/run_board.hpp"

#include <utility>

#include "compute/queue.hpp"
#include "media/ffmpeg.hpp"

namespace warp264::media {

template <class Condition>
void RunBoard::await(std::unique_lock<std::mutex>& lock, std::condition_variable& signal, Condition condition) {
    signal.wait(lock, [&] { return cancelled_ || condition(); });
    if (cancelled_) throw compute::Cancelled();
}

void RunBoard::add(Handle<AVPacket> packet, Handle<AVPacket> joining) {
    const std::lock_guard lock(mutex_);
    if (joining) {
        Run& run = runs_.emplace_back();
        run.first_packet = run.next_packet = packets_end();
        run.joining = std::move(joining);
        run.first_time = packet->pts;
        for_runs_.notify_one();
    }
    packet_bytes_ += packet->size;
    packets_.push_back(std::move(packet));
    for_packets_.notify_all();
}

void RunBoard::end_packets() {
    const std::lock_guard lock(mutex_);
    packets_have_ended_ = true;
    for_packets_.notify_all();
}

void RunBoard::give_up(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    most_bytes_ -= bytes;
}

void RunBoard::cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    for (auto* signal : {&for_reader_, &for_packets_, &for_memory_, &for_runs_}) signal->notify_all();
}

// Drops the runs that have been shown, and the packets that no decoder will read.
void RunBoard::tidy() {
    for (; runs_.size() > 1 && runs_.front().ending == Ending::complete && runs_.front().pictures.empty();
         ++first_run_) {
        runs_.pop_front();
        for_memory_.notify_all();
    }
    int64_t needed = packets_end();
    for (const Run& run : runs_)
        if (run.ending == Ending::none) needed = std::min(needed, run.next_packet);
    for (; first_packet_ < needed; ++first_packet_, packets_.pop_front()) packet_bytes_ -= packets_.front()->size;
}

RunBoard::State RunBoard::state() {
    tidy();
    const Run& head = runs_.front();
    const bool has_picture = !head.pictures.empty();
    const int64_t unread = packets_end() - head.next_packet;
    return {.ending = has_picture ? Ending::none : head.ending,
            .has_picture = has_picture,
            .needs_packet = !has_picture && !packets_have_ended_ && unread == 0,
            .open_runs = held_bytes_ < most_bytes_ ? int(std::ranges::count(runs_, Ending::none, &Run::ending)) : 0,
            .unshown_packets = unread + std::ssize(head.pictures),
            .packet_bytes = packet_bytes_};
}

RunBoard::State RunBoard::look(bool wait) {
    std::unique_lock lock(mutex_);
    State now{};
    await(lock, for_reader_, [&] {
        now = state();
        return !wait || now.has_picture || now.needs_packet || now.ending != Ending::none;
    });
    return now;
}

Handle<AVFrame> RunBoard::take_picture() {
    const std::lock_guard lock(mutex_);
    auto [picture, bytes] = std::move(runs_.front().pictures.front());
    runs_.front().pictures.pop_front();
    held_bytes_ -= bytes;
    for_memory_.notify_all();
    return std::move(picture);
}

RunBoard::Cursor RunBoard::claim() {
    std::unique_lock lock(mutex_);
    await(lock, for_runs_, [&] { return !runs_.back().is_claimed; });
    const auto run = std::ranges::find(runs_, false, &Run::is_claimed);
    run->is_claimed = true;
    return {first_run_ + (run - runs_.begin()), run->joining == nullptr};
}

Handle<AVPacket> RunBoard::next_packet(const Cursor& cursor) {
    std::unique_lock lock(mutex_);
    Run& run = run_of(cursor);
    if (run.next_packet == packets_end()) for_reader_.notify_one();
    await(lock, for_packets_, [&] { return packets_have_ended_ || run.next_packet < packets_end(); });
    if (run.next_packet == packets_end()) return nullptr;
    const AVPacket* packet = packets_[run.next_packet++ - first_packet_].get();
    return run.joining ? std::move(run.joining) : own(av_packet_clone(packet));
}

void RunBoard::finish(Run& run, Ending ending) {
    run.ending = ending;
    for_reader_.notify_one();
}

RunBoard::Verdict RunBoard::judge(Cursor& cursor, const AVFrame& picture) {
    const std::lock_guard lock(mutex_);
    Run& run = run_of(cursor);
    if (cursor.has_begun && &run == &runs_.back()) return Verdict::keep;
    Run& due = cursor.has_begun ? runs_[cursor.run - first_run_ + 1] : run;
    if (picture.pts < due.first_time) return cursor.has_begun ? Verdict::keep : Verdict::drop;
    if (picture.pts > due.first_time) {  // The seam's picture is lost.
        finish(run, Ending::failed);
        return Verdict::retire;
    }
    if (!std::exchange(cursor.has_begun, true)) return Verdict::keep;
    finish(run, Ending::complete);
    if (std::exchange(due.is_claimed, true)) {
        const auto free = std::ranges::find(runs_, false, &Run::is_claimed);
        return free != runs_.end() && free->first_packet < run.next_packet ? Verdict::retire : Verdict::leave;
    }
    due.next_packet = run.next_packet;
    due.joining = nullptr;
    ++cursor.run;
    return Verdict::keep;
}

void RunBoard::reserve(const Cursor& cursor, int64_t bytes) {
    constexpr size_t pictures_in_turn = 4;
    std::unique_lock lock(mutex_);
    Run& run = run_of(cursor);
    run.waits_for_memory = true;
    await(lock, for_memory_, [&] {
        if (&run == &runs_.front() && run.pictures.size() < pictures_in_turn) return true;
        return held_bytes_ + bytes <= most_bytes_ && &*std::ranges::find_if(runs_, &Run::waits_for_memory) == &run;
    });
    run.waits_for_memory = false;
    held_bytes_ += bytes;
    if (held_bytes_ + bytes <= most_bytes_) for_memory_.notify_all();
}

void RunBoard::put(const Cursor& cursor, Handle<AVFrame> picture, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    run_of(cursor).pictures.emplace_back(std::move(picture), bytes);
    if (cursor.run == first_run_) for_reader_.notify_one();
}

void RunBoard::end_run(const Cursor& cursor, Ending ending) {
    const std::lock_guard lock(mutex_);
    Run& run = run_of(cursor);
    // At the end of the stream, no later run's picture may be missing.
    const bool is_last = cursor.has_begun && &run == &runs_.back();
    finish(run, ending == Ending::complete && !is_last ? Ending::failed : ending);
}

}  // namespace warp264::media
