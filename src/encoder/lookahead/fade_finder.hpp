#pragma once
#include "encoder/lookahead/analyser.hpp"
#include "encoder/lookahead/fade_kernels.hpp"
#include "encoder/lookahead/scene_cuts.hpp"

namespace warp264::encoder {

// Gives weights to P-frames that are brighter, darker or paler than their reference. B-frames follow a fade by their
// implicit weights.
class FadeFinder {
public:
    // It receives the frame's reference with the luma weighted, which lasts through the work that it queues.
    using OnFade = std::function<void(Frame*, const picture::Picture&)>;

    explicit FadeFinder(compute::Arena& arena) : planes_(arena), moments_(arena), weighted_(arena) {}

    void find(compute::Stream& stream, ChangeMeter& meter, std::span<Frame* const> frames,
              const Analyser::PictureOf& picture_of, const OnFade& on_fade);

private:
    struct Suspect {
        Frame* frame;
        picture::Picture reference;
        h264::Weights weights;
    };

    std::vector<Suspect> find_suspects(compute::Stream& stream, std::span<Frame* const> frames,
                                       const Analyser::PictureOf& picture_of);
    std::vector<Moments> measure(compute::Stream& stream, const std::vector<picture::Picture>& pictures);

    compute::Reusable<h264::Plane> planes_;
    compute::Reusable<Moments> moments_;
    compute::Reusable<uint8_t> weighted_;
};

}  // namespace warp264::encoder
