#include "picture/filter_chain.hpp"

#include <utility>

#include "picture/deband.hpp"
#include "picture/deblock.hpp"
#include "picture/deinterlace.hpp"
#include "picture/delogo.hpp"
#include "picture/denoise.hpp"
#include "picture/dering.hpp"
#include "picture/grade.hpp"
#include "picture/interpolate.hpp"
#include "picture/lut.hpp"
#include "picture/place.hpp"
#include "picture/sampler.hpp"
#include "picture/scale.hpp"
#include "picture/sharpen.hpp"
#include "picture/tone_map.hpp"

namespace warp264::picture {
namespace {

constexpr int canvases_on_demand = 8;  // an upload of 8 bits and one of 10, their result, and four to deinterlace

Canvas run_all(const std::vector<Filter>& filters, Canvas picture) {
    for (const Filter& filter : filters) picture = filter(picture);
    return picture;
}

}  // namespace

FilterChain::FilterChain(compute::Device& device, compute::Stream& stream, const Plan& plan)
    : shop_(device, stream),
      source_(plan.format),
      peak_nits_(plan.peak_nits),
      format_(plan.format),
      arena_(shop_.arena(canvases_on_demand * Canvas::bytes(format_.width, format_.height))) {
    const Filters& filters = plan.filters;
    add_early_filters(plan);
    if (filters.interpolate) interpolator_ = std::make_unique<Interpolator>(shop_, format_);
    add_late_filters(filters);
    if (plan.overlay) overlay_ = plan.overlay(shop_, format_);
    const bool is_needed_again = filters.frame_rate && !interpolator_;
    if (overlay_ && late_.empty() && is_needed_again)
        late_.push_back(make_cropper(shop_, format_, {0, 0, format_.width, format_.height}));
    may_pass_through_ = early_.empty() && late_.empty() && !overlay_ && !filters.frame_rate;
}

FilterChain::~FilterChain() = default;

void FilterChain::add_early_filters(const Plan& plan) {
    const Filters& filters = plan.filters;
    if (filters.deblock > 0) early_.push_back(make_deblocker(shop_, format_, filters.deblock));
    if (filters.dering > 0) early_.push_back(make_deringer(shop_, format_, filters.dering));
    if (!plan.orientation.is_upright()) early_.push_back(make_turner(shop_, format_, plan.orientation));
    if (filters.removes_logo()) early_.push_back(make_logo_remover(shop_, format_, filters));
    if (filters.crop) early_.push_back(make_cropper(shop_, format_, *filters.crop));
    if (filters.denoise > 0) early_.push_back(make_denoiser(shop_, format_, filters.denoise));
}

void FilterChain::add_late_filters(const Filters& filters) {
    if (filters.deband > 0) late_.push_back(make_debander(shop_, format_, filters.deband));
    if (filters.grade != Grade()) late_.push_back(make_grader(shop_, format_, filters.grade));
    if (filters.lut) late_.push_back(make_lut_filter(shop_, format_, *filters.lut));
    if (filters.warps()) late_.push_back(make_sampler(shop_, format_, mapping_of(filters, format_)));
    if (const Orientation turn = orientation_of(filters); !turn.is_upright())
        late_.push_back(make_turner(shop_, format_, turn));
    if (filters.scale) late_.push_back(make_scaler(shop_, format_, *filters.scale));
    if (filters.sharpen > 0) late_.push_back(make_sharpener(shop_, format_, filters.sharpen));
    if (filters.pad) late_.push_back(make_padder(shop_, format_, *filters.pad));
}

Surface FilterChain::upload(const Surface& surface) {
    const int step = surface.components[0].step;
    std::array<Uploader::Plane, 3> planes{};
    for (int plane = 0; plane < 3; ++plane)
        planes[plane] = {surface.components[plane].first, surface.components[plane].pitch,
                         step * side_of(plane, surface.width), side_of(plane, surface.height)};
    uploader_.upload(shop_.stream(), planes);
    Surface copy = surface;
    for (int plane = 0; plane < 3; ++plane) copy.components[plane] = {planes[plane].first, planes[plane].pitch, step};
    return copy;
}

const ToneTables* FilterChain::tone_tables_for(const h264::Colour& colour) {
    ToneTables* tables = tone_tables_.reserve(1);
    const std::tuple source(colour.primaries, colour.transfer, colour.matrix, colour.full_range);
    if (std::exchange(tone_tables_source_, source) != source)
        shop_.stream().copy(tables, make_tone_tables(colour, peak_nits_, source_.colour).get(), sizeof(ToneTables));
    return tables;
}

Canvas FilterChain::to_8_bits(const Surface& surface, const h264::Colour& colour) {
    const Canvas to{reduced_.reserve(Canvas::bytes(surface.width, surface.height)), surface.width, surface.height};
    if (is_hdr(colour)) {
        const ToneMapKernel kernel{surface, to, tone_tables_for(colour)};
        shop_.launch(kernel.warps(), kernel);
    } else if (surface.depth == Surface::Depth::eight) {
        copy(shop_, surface, to);
    } else {
        shop_.launch(spans_in(to), ReduceDepthKernel{surface, to, colour.full_range});
    }
    return to;
}

Canvas FilterChain::deinterlace(const Canvas& frame, Scan scan) {
    if (!deinterlacer_) deinterlacer_ = std::make_unique<Deinterlacer>(shop_, source_);
    return deinterlacer_->apply(frame, scan);
}

void FilterChain::take(const Decoded& picture) {
    const bool interlaced = picture.scan != Scan::progressive;
    const bool is_plain = picture.surface.depth == Surface::Depth::eight && !is_hdr(picture.colour) && !interlaced;
    if (!interlaced && deinterlacer_) deinterlacer_->forget();
    untouched_ = is_plain && may_pass_through_ ? std::optional(picture.surface.view(picture.on_device)) : std::nullopt;
    if (untouched_) return;

    const bool is_out_of_reach = shop_.device().is_cuda() && !picture.on_device;
    const Canvas frame = to_8_bits(is_out_of_reach ? upload(picture.surface) : picture.surface, picture.colour);
    taken_ = run_all(early_, interlaced ? deinterlace(frame, picture.scan) : frame);
    if (interpolator_) interpolator_->add(taken_);
}

View FilterChain::give(Moment moment) {
    if (untouched_) return *untouched_;
    const Canvas picture = run_all(late_, interpolator_ ? interpolator_->at(moment.phase) : taken_);
    if (overlay_) overlay_(picture, moment.seconds);
    return picture.surface().view(shop_.device().is_cuda());
}

}  // namespace warp264::picture
