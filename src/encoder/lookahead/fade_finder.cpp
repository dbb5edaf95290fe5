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

picture::Picture FadeFinder::reweight(compute::Stream& stream, const picture::Picture& picture, h264::Weight weight) {
    const auto weighted = picture::Picture::in(weighted_.reserve(picture::Picture::bytes(grid_)), grid_);
    const int rows =
        static_cast<int>(picture.luma[picture::pyramid_levels - 1].later(1).samples - picture.luma[0].samples + 7) / 8;
    compute::launch(stream, compute::warps_for(rows),
                    ReweightKernel{picture.luma[0].samples, weighted.luma[0].samples, rows, weight});
    return weighted;
}

void FadeFinder::find(compute::Stream& stream, ChangeMeter& meter, std::span<Frame* const> frames,
                      const Analyser::PictureOf& picture_of, const OnFade& on_fade) {
    std::vector<Frame*> p_frames;
    std::vector<picture::Picture> pairs;
    for (Frame* frame : frames) {
        if (frame->plan.type() != h264::SliceType::p) continue;
        p_frames.push_back(frame);
        pairs.insert(pairs.end(), {frame->source->picture, picture_of(frame->plan.references[0][0])});
    }
    if (p_frames.empty()) return;
    const std::vector<Moments> moments = measure(stream, pairs);
    for (size_t i = 0; i < p_frames.size(); ++i) {
        h264::Weights weights{true, {}};
        for (size_t plane = 0; plane < 3; ++plane)
            weights.of[plane] = weight_between(moments[6 * i + plane], moments[6 * i + 3 + plane]);
        if (weights.of[0].scale == h264::Weight::unit && weights.of[0].offset == 0) continue;

        // Means also change when things merely move in and out of the picture, so the weight has to prove itself.
        FramePlan& plan = p_frames[i]->plan;
        const picture::Picture weighted = reweight(stream, pairs[2 * i + 1], weights.of[0]);
        const int distance = static_cast<int>(plan.number - plan.references[0][0]);
        const std::vector<Change> changes = meter.measure(
            stream, {{pairs[2 * i], weighted, distance, {}}, {pairs[2 * i], pairs[2 * i + 1], distance, {}}});
        if (int64_t{256} * changes[0].error >= int64_t{tuning::fade_gain_q8} * changes[1].error) continue;

        // Chroma is not put to that test, so it follows only a clear change of contrast.
        constexpr int clear_change = 4;
        if (std::abs(weights.of[0].scale - h264::Weight::unit) < clear_change)
            weights.of[1] = weights.of[2] = {h264::Weight::unit, 0};
        plan.header.weights = weights;
        plan.header.lists[0].resize(1);
        plan.references[0].resize(1);
        on_fade(p_frames[i], weighted);
    }
}

}  // namespace warp264::encoder
