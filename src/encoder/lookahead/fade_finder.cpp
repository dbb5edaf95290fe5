#include "encoder/lookahead/fade_finder.hpp"

#include <cmath>

#include "compute/launch.hpp"
#include "encoder/tuning.hpp"

namespace warp264::encoder {
namespace {

double mean_of(const Moments& moments) { return double(moments.sum) / double(moments.count); }

double spread_of(const Moments& moments) {
    const double mean = mean_of(moments);
    return std::sqrt(std::max(double(moments.sum_of_squares) / double(moments.count) - mean * mean, 0.0)) + 0.5;
}

// The weight that gives the reference the frame's mean and spread.
h264::Weight weight_between(const Moments& frame, const Moments& reference) {
    constexpr int unit = h264::Weight::unit;
    const int scale = std::clamp<int>(std::lround(unit * spread_of(frame) / spread_of(reference)), 4, 127);
    return {scale, std::clamp<int>(std::lround(mean_of(frame) - mean_of(reference) * scale / unit), -128, 127)};
}

// Of the luma from this level on, in whole rows of eight.
int luma_bytes(const picture::Picture& picture, int level) {
    return int(picture.luma[picture::pyramid_levels - 1].later(1).samples - picture.luma[level].samples + 7) / 8 * 8;
}

// The picture, with its luma from `level` on weighted and in `memory`.
picture::Picture reweight(compute::Stream& stream, const picture::Picture& picture, h264::Weight weight, int level,
                          uint8_t* memory) {
    const int rows = luma_bytes(picture, level) / 8;
    compute::launch(stream, compute::warps_for(rows),
                    ReweightKernel{picture.luma[level].samples, memory, rows, weight});
    picture::Picture weighted = picture;
    for (int later = level; later < picture::pyramid_levels; ++later)
        weighted.luma[later].samples = memory + (picture.luma[later].samples - picture.luma[level].samples);
    return weighted;
}

}  // namespace

std::vector<Moments> FadeFinder::measure(compute::Stream& stream, const std::vector<picture::Picture>& pictures) {
    std::vector<h264::Plane> planes;
    for (const picture::Picture& picture : pictures)
        planes.insert(planes.end(), {picture.luma[1], picture.chroma, picture.chroma.later(1)});
    std::vector<Moments> moments(planes.size());
    Moments* on_device = moments_.upload(stream, moments);
    compute::launch(stream, MomentsKernel::warps_per_plane * static_cast<int>(planes.size()),
                    MomentsKernel{planes_.upload(stream, planes), on_device});
    compute::download(stream, on_device, moments);
    return moments;
}

// The P-frames whose mean or spread differs from their reference's.
std::vector<FadeFinder::Suspect> FadeFinder::find_suspects(compute::Stream& stream, std::span<Frame* const> frames,
                                                           const Analyser::PictureOf& picture_of) {
    std::vector<Frame*> p_frames;
    std::vector<picture::Picture> pairs;
    for (Frame* frame : frames) {
        if (frame->plan.type() != h264::SliceType::p) continue;
        p_frames.push_back(frame);
        pairs.insert(pairs.end(), {frame->source->picture, picture_of(frame->plan.references[0][0])});
    }
    if (p_frames.empty()) return {};
    const std::vector<Moments> moments = measure(stream, pairs);
    std::vector<Suspect> suspects;
    for (size_t i = 0; i < p_frames.size(); ++i) {
        h264::Weights weights{true, {}};
        for (size_t plane = 0; plane < 3; ++plane)
            weights.of[plane] = weight_between(moments[6 * i + plane], moments[6 * i + 3 + plane]);
        if (weights.of[0].scale != h264::Weight::unit || weights.of[0].offset != 0)
            suspects.push_back({p_frames[i], pairs[2 * i + 1], weights});
    }
    return suspects;
}

void FadeFinder::find(compute::Stream& stream, ChangeMeter& meter, std::span<Frame* const> frames,
                      const Analyser::PictureOf& picture_of, const OnFade& on_fade) {
    std::vector<Suspect> suspects = find_suspects(stream, frames, picture_of);
    if (suspects.empty()) return;

    // Means also change when things merely move in and out of the picture, so a weight has to prove itself.
    constexpr int tried_level = picture::ChangeKernel::level;
    const size_t small_bytes = luma_bytes(suspects[0].reference, tried_level);
    const size_t whole_bytes = luma_bytes(suspects[0].reference, 0);
    uint8_t* const memory = weighted_.reserve(std::max(suspects.size() * small_bytes, whole_bytes) + warp::load_slack);
    std::vector<picture::MotionJob> searches;
    for (uint8_t* next = memory; const auto& [frame, reference, weights] : suspects) {
        const int distance = static_cast<int>(frame->plan.number - frame->plan.references[0][0]);
        const picture::Picture weighted = reweight(stream, reference, weights.of[0], tried_level, next);
        searches.insert(searches.end(), {{frame->source->picture, weighted, distance, {}},
                                         {frame->source->picture, reference, distance, {}}});
        next += small_bytes;
    }
    const std::vector<Change> changes = meter.measure(stream, std::move(searches));

    for (size_t i = 0; i < suspects.size(); ++i) {
        if (int64_t{256} * changes[2 * i].error >= int64_t{tuning::fade_gain_q8} * changes[2 * i + 1].error) continue;
        auto& [frame, reference, weights] = suspects[i];
        FramePlan& plan = frame->plan;
        // Chroma is not put to that test, so it follows only a clear change of contrast.
        constexpr int clear_change = 4;
        if (std::abs(weights.of[0].scale - h264::Weight::unit) < clear_change)
            weights.of[1] = weights.of[2] = {h264::Weight::unit, 0};
        plan.header.weights = weights;
        plan.header.lists[0].resize(1);
        plan.references[0].resize(1);
        on_fade(frame, reweight(stream, reference, weights.of[0], 0, memory));
    }
}

}  // namespace warp264::encoder
