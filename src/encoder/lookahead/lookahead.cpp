#include "encoder/lookahead/lookahead.hpp"

#include <map>

#include "encoder/tuning.hpp"

namespace warp264::encoder {

Lookahead::Lookahead(compute::Arena& arena, compute::Stream& stream, const Settings& settings, const Effort& effort,
                     GopPlanner planner)
    : stream_(stream),
      settings_(settings),
      delay_(DelayPlan::of(settings)),
      longest_pyramid_(settings.most_b_frames() + 1),
      planner_(std::move(planner)),
      change_meter_(arena, h264::Grid::covering(settings.format.width, settings.format.height)),
      analyser_(arena, h264::Grid::covering(settings.format.width, settings.format.height), effort, settings.qps),
      fade_finder_(arena),
      filter_(arena, h264::Grid::covering(settings.format.width, settings.format.height), effort),
      nominal_qp_(settings) {}

std::vector<Change> Lookahead::measure_changes(const std::vector<Frame>& frames) {
    // A lone frame cannot be told from a flash, and a P-frame codes a cut nearly as well as a keyframe.
    const bool seeks_cuts = settings_.keyframes_at_cuts && (!delay_ || delay_->group > 1);
    if (!seeks_cuts && longest_pyramid_ <= 2) return std::vector<Change>(frames.size());
    const SourceBuffers* previous = (waiting_.empty() ? latest_planned_ : waiting_.back()).frame.source.get();
    std::vector<picture::MotionJob> searches;
    for (const Frame& frame : frames) {
        if (previous != nullptr) searches.push_back({frame.source->picture, previous->picture, 1, {}});
        previous = frame.source.get();
    }
    std::vector<Change> changes = change_meter_.measure(stream_, std::move(searches));
    changes.insert(changes.begin(), frames.size() - changes.size(), Change{});
    return changes;
}

void Lookahead::add(std::vector<Frame> frames) {
    const std::vector<Change> changes = measure_changes(frames);
    for (size_t i = 0; i < frames.size(); ++i) {
        unused_pts_.push_back(frames[i].pts);
        waiting_.push_back({std::move(frames[i]), changes[i]});
    }
    plan_waiting();
}

void Lookahead::end_input() {
    ended_ = true;
    plan_waiting();
}

bool Lookahead::starts_gop(size_t place) const {
    const int64_t number = planned_count_ + static_cast<int64_t>(place);
    if (number == 0 || number - last_keyframe_ >= settings_.keyframe_interval) return true;
    if (waiting_[place].frame.must_be_keyframe) return true;
    if (!settings_.keyframes_at_cuts) return false;
    const Change& before = place == 0 ? latest_planned_.change : waiting_[place - 1].change;
    return is_scene_cut(before, waiting_[place].change,
                        place + 1 < waiting_.size() ? waiting_[place + 1].change : before);
}

std::vector<FramePlan> Lookahead::plan_next() {
    if (starts_gop(0)) {
        last_keyframe_ = planned_count_;
        return {planner_.plan_keyframe()};
    }
    size_t length = 1;
    // A pyramid ends early where so much has changed that its P-frame would gain little from the one before.
    for (int changed_q8 = unpredicted_share_q8(waiting_[0].change);
         length < std::min(longest_pyramid_, waiting_.size()) && !starts_gop(length); ++length) {
        changed_q8 += unpredicted_share_q8(waiting_[length].change);
        if (length > 1 && changed_q8 > tuning::pyramid_change_q8) break;
    }
    return planner_.plan_pyramid(static_cast<int>(length));
}

// A frame is decoded at the time when the frame `reorder_depth` places earlier is shown.
void Lookahead::set_decoding_time(Frame& frame) {
    if (frame.coding_number == 0)
        for (int i = 0; i < planner_.reorder_depth(); ++i) unused_pts_.push_front(unused_pts_.front() - frame.duration);
    frame.dts = unused_pts_.front();
    unused_pts_.pop_front();
    const int64_t ticks = unused_pts_.empty() ? frame.duration : unused_pts_.front() - frame.dts;
    const auto [numerator, denominator] = settings_.time_base;
    frame.seconds = numerator == 0 ? settings_.frame_seconds() : double(ticks) * numerator / denominator;
}

void Lookahead::plan_waiting() {
    // Without any delay, no source is lent out again until the frames that read it are coded.
    if (!is_instant()) {
        stream_.wait();
        still_read_ = latest_planned_.frame.source;
    }
    std::map<int64_t, std::shared_ptr<SourceBuffers>> sources{{planned_count_ - 1, latest_planned_.frame.source}};
    std::vector<Frame*> fresh;
    // Judging a cut needs the frame after it.
    while (ended_ || delay_ ? !waiting_.empty() : waiting_.size() > longest_pyramid_) {
        const int64_t first = planned_count_;
        const std::vector<FramePlan> plans = plan_next();
        for (const FramePlan& plan : plans) {
            Frame& frame = planned_.emplace_back(waiting_[plan.number - first].frame);
            frame.plan = plan;
            frame.new_rates = waiting_[planned_count_ - first].frame.new_rates;  // They keep their order.
            if (frame.new_rates) nominal_qp_.retarget(*frame.new_rates);
            frame.coding_number = planned_count_++;
            set_decoding_time(frame);
            sources[plan.number] = frame.source;
            fresh.push_back(&frame);
        }
        latest_planned_ = waiting_[plans.size() - 1];
        waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(plans));
    }
    appraise(fresh, [&](int64_t number) { return sources.at(number)->picture; });
}

void Lookahead::appraise(std::vector<Frame*> frames, const Analyser::PictureOf& picture_of) {
    if (settings_.profile != h264::Profile::baseline && !is_instant())
        fade_finder_.find(stream_, change_meter_, frames, picture_of,
                          [&](Frame* frame, const picture::Picture& weighted) {
                              analyser_.appraise(stream_, {&frame, 1}, [&](int64_t) { return weighted; });
                          });
    std::erase_if(frames, [](const Frame* frame) { return frame->plan.header.weights.used; });
    analyser_.appraise(stream_, frames, picture_of);
}

size_t Lookahead::pyramid_boundary_from(size_t place) const {
    while (place < planned_.size() && planned_[place].plan.depth > 0) ++place;
    return std::min(place, planned_.size());
}

Lookahead::Extent Lookahead::next_extent() const {
    const size_t all = planned_.size();
    if (delay_) return {ended_ || flushes_ ? all : all - std::min<size_t>(all, delay_->lookahead), all};
    const size_t length = pyramid_boundary_from(segment_frames);
    const size_t sight = pyramid_boundary_from(length + sight_frames);
    return {sight == all && !ended_ ? 0 : length, sight};
}

// Beyond sight, and before the next keyframe that is known.
int Lookahead::frames_to_come() const {
    return delay_ && !ended_ ? static_cast<int>(last_keyframe_ + settings_.keyframe_interval - planned_count_) : 0;
}

std::optional<Segment> Lookahead::next_segment() {
    const Extent extent = next_extent();
    flushes_ = false;
    if (extent.length == 0) return std::nullopt;
    std::vector<Frame*> frames;
    for (size_t place = 0; place < extent.sight; ++place) frames.push_back(&planned_[place]);
    const auto weigh = [&] {
        analyser_.weigh(stream_, frames, nominal_qp_.value_q8(), frames_to_come());
        auto seen =
            std::make_shared<Sight>(Sight{frames[0]->coding_number, {}, ended_ && extent.sight == planned_.size()});
        for (const Frame* frame : frames)
            seen->frames.push_back({frame->plan.type(), frame->seconds, std::to_array(frame->summary.by_cost)});
        nominal_qp_.observe(seen->frames);
        return seen;
    };
    if (nominal_qp_.is_a_guess()) weigh();
    const std::shared_ptr<const Sight> seen = weigh();
    Segment segment;
    for (size_t count = 0; count < extent.length; ++count, planned_.pop_front())
        segment.emplace_back(std::move(planned_.front())).sight = seen;
    if (!is_instant()) filter_.apply(stream_, segment, planned_, nominal_qp_.value_q8());
    return segment;
}

}  // namespace warp264::encoder
