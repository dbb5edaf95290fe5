#include "encoder/lookahead/analyser.hpp"

#include <map>
#include <numeric>

#include "compute/launch.hpp"
#include "encoder/lookahead/foresight_kernel.hpp"
#include "h264/inter_prediction.hpp"

namespace warp264::encoder {
namespace {

// How many frames beyond sight are taken to inherit a block: at first, at most, and at most for a P-frame that is alone
// in sight, whose QPs would otherwise follow every change in the guess.
constexpr int first_heirs = 10;
constexpr int most_heirs = 48;
constexpr int most_heirs_when_alone = 5;

// How far each frame in sight moves that guess.
constexpr int trust_per_frame_q8 = 64;

int second_list_weight(const FramePlan& plan) {
    if (plan.type() != h264::SliceType::b) return 0;
    return h264::implicit_weight(int(plan.references[0][0] - plan.number), 0, int(plan.references[1][0] - plan.number));
}

// For each frame, the longest chain of frames that depend on it. Frames of one height can propagate together.
std::vector<int> dependent_heights(std::span<Frame* const> frames, const std::map<int64_t, size_t>& place_of) {
    std::vector<int> heights(frames.size());
    for (size_t place = frames.size(); place-- > 0;)
        for (const auto& list : frames[place]->plan.references)
            if (const auto found = list.empty() ? place_of.end() : place_of.find(list[0]); found != place_of.end())
                heights[found->second] = std::max(heights[found->second], heights[place] + 1);
    return heights;
}

}  // namespace

Analyser::Analyser(compute::Arena& arena, h264::Grid grid, const Effort& effort, std::optional<FixedQps> qps)
    : grid_(grid),
      adaptive_qp_q8_(qps ? 0 : effort.adaptive_qp_q8),
      qps_(qps),
      search_(arena, grid),
      appraisals_(arena),
      importance_jobs_(arena),
      inherited_(arena),
      summaries_(arena),
      foresight_(arena) {}

void Analyser::appraise(compute::Stream& stream, std::span<Frame* const> frames, const PictureOf& picture_of) {
    std::vector<picture::MotionJob> searches;
    for (const Frame* frame : frames)
        for (const auto& list : frame->plan.references)
            if (!list.empty())
                searches.push_back(
                    {frame->source->picture, picture_of(list[0]), int(std::abs(list[0] - frame->plan.number)), {}});
    search_.run(stream, searches, 0);

    std::vector<AppraiseKernel::Job> jobs;
    auto search = searches.begin();
    for (const Frame* frame : frames) {
        const picture::Picture& own = frame->source->picture;
        AppraiseKernel::Job job{own.luma[0],          own.chroma, {}, {}, second_list_weight(frame->plan),
                                frame->source->blocks};
        for (int list = 0; list < 2 && !frame->plan.references[list].empty(); ++list, ++search) {
            job.references[list] = search->reference.luma[0];
            job.matches[list] = search->matches[0];
        }
        jobs.push_back(job);
    }
    compute::launch(stream, static_cast<int>(jobs.size()) * picture::GangNumbering::warps_for(grid_),
                    AppraiseKernel{appraisals_.upload(stream, jobs), grid_, adaptive_qp_q8_});
}

int Analyser::frame_offset_q8(h264::SliceType type) const {
    if (!qps_) return type == h264::SliceType::b ? tuning::b_offset_q8 : 0;
    return 256 * ((type == h264::SliceType::i ? qps_->i : type == h264::SliceType::b ? qps_->b : qps_->p) - qps_->p);
}

// Gives the last frame what it may expect. Returns the place for what `frames` pass to the one before them.
int* Analyser::foresee(compute::Stream& stream, std::span<Frame* const> frames, int frames_to_come, int* inherited) {
    const int blocks = grid_.count();
    int* const expected = foresight_.reserve(size_t{2} * blocks);
    const auto last = std::ranges::max_element(frames, {}, [](const Frame* frame) { return frame->plan.number; });
    const bool has_keyframe =
        std::ranges::any_of(frames, [](const Frame* frame) { return frame->plan.type() == h264::SliceType::i; });
    const int heirs =
        std::min(frames_to_come, frames.size() == 1 && !has_keyframe ? most_heirs_when_alone : most_heirs);
    compute::launch(stream, compute::warps_for(blocks),
                    ForesightKernel{(*last)->source->blocks, expected, expected + blocks,
                                    inherited + (last - frames.begin()) * blocks, blocks, trust_q8_.value_or(0), heirs,
                                    trust_q8_ ? 0 : first_heirs});
    // What is cut short by a keyframe says nothing of the time after it.
    const bool is_cut_short = has_keyframe || frames_to_come < most_heirs / 2;
    trust_q8_ = is_cut_short ? 0 : std::min(trust_per_frame_q8 * static_cast<int>(frames.size()), 256);
    return expected + blocks;
}

void Analyser::weigh(compute::Stream& stream, std::span<Frame* const> frames, int base_qp_q8, int frames_to_come) {
    std::map<int64_t, size_t> place_of;
    for (size_t place = 0; place < frames.size(); ++place) place_of[frames[place]->plan.number] = place;
    const std::vector<int> heights = dependent_heights(frames, place_of);
    std::vector<size_t> order(frames.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t place) { return heights[place]; });

    const size_t blocks = grid_.count();
    int* inherited = inherited_.reserve(frames.size() * blocks);
    stream.clear(inherited, frames.size() * blocks * sizeof(int));
    int* const earlier = frames_to_come > 0 && !qps_ ? foresee(stream, frames, frames_to_come, inherited) : nullptr;
    std::vector<ImportanceJob> jobs;
    for (const size_t place : order) {
        const FramePlan& plan = frames[place]->plan;
        ImportanceJob job{frames[place]->source->blocks,
                          inherited + place * blocks,
                          {},
                          second_list_weight(plan),
                          frame_offset_q8(plan.type())};
        for (int list = 0; list < 2 && !plan.references[list].empty(); ++list) {
            const auto found = place_of.find(plan.references[list][0]);
            job.bequests_q8[list] = found != place_of.end() ? inherited + found->second * blocks : earlier;
        }
        jobs.push_back(job);
    }
    const ImportanceJob* on_device = importance_jobs_.upload(stream, jobs);
    const int warps = compute::warps_for(grid_.count());
    for (size_t first = 0, end = 0; first < order.size() && !qps_; first = end) {
        while (end < order.size() && heights[order[end]] == heights[order[first]]) ++end;
        compute::launch(stream, warps * static_cast<int>(end - first),
                        PropagateKernel{on_device + first, grid_, warps, base_qp_q8});
    }

    std::vector<FrameSummary> summaries(frames.size());
    FrameSummary* summed = summaries_.upload(stream, summaries);
    compute::launch(stream, warps * static_cast<int>(jobs.size()), SummariseKernel{on_device, summed, grid_, warps});
    compute::download(stream, summed, summaries);
    for (size_t job = 0; job < order.size(); ++job) frames[order[job]]->summary = summaries[job];
}

}  // namespace warp264::encoder
