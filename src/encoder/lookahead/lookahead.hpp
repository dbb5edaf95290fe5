#pragma once
#include <deque>
#include <optional>

#include "encoder/delay_plan.hpp"
#include "encoder/lookahead/analyser.hpp"
#include "encoder/lookahead/anchor_filter.hpp"
#include "encoder/lookahead/fade_finder.hpp"
#include "encoder/lookahead/gop_planner.hpp"
#include "encoder/lookahead/scene_cuts.hpp"
#include "encoder/rate/nominal_qp.hpp"

namespace warp264::encoder {

// Takes frames in display order and gives analysed segments. Its results depend on the frames alone, never on how
// they are grouped into calls or on anything that the later stages do.
class Lookahead {
public:
    static constexpr size_t segment_frames = 32;  // at least, but for the last
    static constexpr size_t sight_frames = 48;    // beyond a segment, at least

    // The most sources that it needs at once to give a segment, besides those of one call of `add`.
    static constexpr size_t most_sources = segment_frames + sight_frames + 4 * (max_b_frames + 1) + 8;

    Lookahead(compute::Arena& arena, compute::Stream& stream, const Settings& settings, const Effort& effort,
              GopPlanner planner);

    // The frames' imports must be ordered before the stream's later work. Under a bounded delay, they must be one
    // whole group, or the last before `flush` or `end_input`.
    void add(std::vector<Frame> frames);
    void end_input();

    // Under a bounded delay, lets the next segment take all frames so far.
    void flush() { flushes_ = true; }

    // Nothing until more frames are added, or if all are given.
    std::optional<Segment> next_segment();

private:
    struct Waiting {
        Frame frame;
        Change change;
    };

    // The frames of a segment, and those in sight with them.
    struct Extent {
        size_t length, sight;
    };

    [[nodiscard]] bool is_instant() const { return delay_ && delay_->most == 0; }
    std::vector<Change> measure_changes(const std::vector<Frame>& frames);
    [[nodiscard]] bool starts_gop(size_t place) const;
    std::vector<FramePlan> plan_next();
    void plan_waiting();
    void appraise(std::vector<Frame*> frames, const Analyser::PictureOf& picture_of);
    void set_decoding_time(Frame& frame);
    [[nodiscard]] size_t pyramid_boundary_from(size_t place) const;
    [[nodiscard]] Extent next_extent() const;
    [[nodiscard]] int frames_to_come() const;

    compute::Stream& stream_;
    Settings settings_;
    std::optional<DelayPlan> delay_;
    size_t longest_pyramid_;
    GopPlanner planner_;
    ChangeMeter change_meter_;
    Analyser analyser_;
    FadeFinder fade_finder_;
    AnchorFilter filter_;
    NominalQp nominal_qp_;

    std::deque<Waiting> waiting_;                // in display order
    std::deque<Frame> planned_;                  // in coding order
    Waiting latest_planned_{};                   // in display order
    std::shared_ptr<SourceBuffers> still_read_;  // by the latest appraisal, though it may have been given
    std::deque<int64_t> unused_pts_;
    int64_t planned_count_ = 0;
    int64_t last_keyframe_ = 0;
    bool ended_ = false;
    bool flushes_ = false;
};

}  // namespace warp264::encoder
