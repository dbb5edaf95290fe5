#include "encoder/lookahead/gop_planner.hpp"

#include <algorithm>

namespace warp264::encoder {
namespace {

using h264::SliceType;

// Level 4 holds four frames of 1080p.
constexpr int pyramid_buffered_frames = 4;

struct Node {
    int64_t number, before, after;
    int depth;
};

void add_b_frames(int64_t before, int64_t after, int depth, std::vector<Node>& nodes) {
    if (after - before < 2) return;
    const int64_t middle = (before + after) / 2;
    nodes.push_back({middle, before, after, depth});
    add_b_frames(before, middle, depth + 1, nodes);
    add_b_frames(middle, after, depth + 1, nodes);
}

std::vector<Node> pyramid_after(int64_t anchor, int length) {
    std::vector<Node> nodes{{anchor + length, anchor, anchor, 0}};
    add_b_frames(anchor, anchor + length, 1, nodes);
    return nodes;
}

bool contains(const std::vector<int64_t>& numbers, int64_t number) {
    return std::ranges::find(numbers, number) != numbers.end();
}

}  // namespace

GopPlanner::GopPlanner(int b_frames, int references_per_list)
    : references_per_list_(references_per_list),
      buffered_frames_(b_frames > 0 ? pyramid_buffered_frames : references_per_list) {
    for (int length = 1; length <= b_frames + 1; ++length)
        for (int place = 0; const Node& node : pyramid_after(0, length))
            reorder_depth_ = std::max(reorder_depth_, ++place - static_cast<int>(node.number));
}

FramePlan GopPlanner::plan_keyframe() {
    keyframe_ = coded_;
    frame_number_ = 0;
    stored_.clear();
    FramePlan plan;
    plan.number = coded_;
    plan.is_reference = true;
    plan.header.idr_id = keyframes_++ % 2;
    advance(plan);
    mark(plan, {});
    return plan;
}

std::vector<FramePlan> GopPlanner::plan_pyramid(int length) {
    const std::vector<Node> nodes = pyramid_after(coded_ - 1, length);
    std::vector<FramePlan> plans;
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
        std::vector<int64_t> needed{nodes.front().number};
        if (node->depth == 0 && buffered_frames_ > 1) needed.push_back(node->before);
        for (auto later = node + 1; later != nodes.end(); ++later)
            needed.insert(needed.end(), {later->before, later->after});

        FramePlan& plan = plans.emplace_back();
        plan.number = node->number;
        plan.depth = node->depth;
        plan.is_reference = contains(needed, node->number);
        plan.header.type = node->depth == 0 ? SliceType::p : SliceType::b;
        plan.header.frame_number = frame_number_;
        plan.header.display_position = static_cast<int>(node->number - keyframe_);
        choose_references(plan);
        advance(plan);
        // Only a marked picture can drop references, so one that would not fit is marked for that alone.
        plan.header.marked = plan.is_reference || occupancy() > buffered_frames_;
        if (plan.header.marked) mark(plan, needed);
    }
    return plans;
}

void GopPlanner::choose_references(FramePlan& plan) const {
    const bool in_b = plan.type() == SliceType::b;
    for (int list = 0; list < (in_b ? 2 : 1); ++list) {
        std::vector<Stored> nearest;
        std::ranges::copy_if(stored_, std::back_inserter(nearest),
                             [&](const Stored& stored) { return (stored.number > plan.number) == (list == 1); });
        std::ranges::sort(nearest, {}, [&](const Stored& stored) { return std::abs(stored.number - plan.number); });
        const std::vector<Stored> default_order = in_b ? nearest : std::vector(stored_.rbegin(), stored_.rend());
        // A P-frame that waited for deeper B-frames would lengthen the chain that limits the speed.
        std::erase_if(nearest, [&](const Stored& stored) { return !stored.usable || (!in_b && stored.depth > 1); });
        nearest.resize(std::min<size_t>(nearest.size(), references_per_list_));
        for (size_t index = 0; index < nearest.size(); ++index) {
            plan.references[list].push_back(nearest[index].number);
            plan.header.lists[list].push_back(frame_number_ - nearest[index].frame_number);
            if (nearest[index].number != default_order[index].number) plan.header.list_is_default[list] = false;
        }
    }
}

void GopPlanner::mark(FramePlan& plan, const std::vector<int64_t>& still_needed) {
    const auto is_spent = [&](const Stored& stored) { return !contains(still_needed, stored.number); };
    for (const Stored& stored : stored_)
        if (is_spent(stored)) plan.header.dropped.push_back(frame_number_ - stored.frame_number);
    plan.header.drops_by_itself =
        std::ssize(stored_) == buffered_frames_ && plan.header.dropped.size() == 1 && is_spent(stored_.front());
    std::erase_if(stored_, is_spent);
    stored_.push_back({plan.number, frame_number_++, plan.depth, plan.is_reference});
}

int GopPlanner::occupancy() const {
    const auto is_stored = [&](int64_t number) {
        return std::ranges::find(stored_, number, &Stored::number) != stored_.end();
    };
    return static_cast<int>(stored_.size() + unshown_.size() - std::ranges::count_if(unshown_, is_stored));
}

void GopPlanner::advance(const FramePlan& plan) {
    unshown_.push_back(plan.number);
    std::erase(unshown_, coded_++ - reorder_depth_);
}

}  // namespace warp264::encoder
