#include "nvenc/translation.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "encoder/sequence.hpp"
#include "h264/tables.hpp"
#include "nvenc/capabilities.hpp"
#include "nvenc/versions.hpp"

namespace warp264::nvenc {
namespace {

using encoder::Settings;

// Values too large for an int stay too large for the encoder's validation.
int narrow(uint64_t value) { return static_cast<int>(std::min<uint64_t>(value, INT32_MAX)); }

h264::Ratio reduced(uint64_t numerator, uint64_t denominator) {
    const uint64_t divisor = std::max(std::gcd(numerator, denominator), 1 + (std::max(numerator, denominator) >> 31));
    return {narrow(numerator / divisor), narrow(denominator / divisor)};
}

void refuse_the_unsupported(const NV_ENC_INITIALIZE_PARAMS& params, const NV_ENC_CONFIG& config) {
    const NV_ENC_CONFIG_H264& h264 = config.encodeCodecConfig.h264Config;
    refuse_if(h264.qpPrimeYZeroTransformBypassFlag != 0, "lossless coding");
    refuse_if(h264.chromaFormatIDC > 1 || h264.separateColourPlaneFlag != 0, "4:2:2 or 4:4:4 coding");
    refuse_if(asks_for_more_than_8_bits(config), "10-bit coding");
    refuse_if(config.monoChromeEncoding != 0, "monochrome coding");
    refuse_if(number(config.frameFieldMode) > NV_ENC_PARAMS_FRAME_FIELD_MODE_FRAME, "interlaced coding");
    refuse_if(h264.enableIntraRefresh != 0, "intra refresh");
    refuse_if(h264.enableLTR != 0, "the use of long-term references");
    refuse_if(h264.enableTemporalSVC != 0 || h264.hierarchicalPFrames != 0, "temporal layering");
    refuse_if(h264.enableStereoMVC != 0 || h264.outputFramePackingSEI != 0, "stereo coding");
    refuse_if(h264.enableConstrainedEncoding != 0 || h264.useConstrainedIntraPred != 0, "constrained prediction");
    refuse_if(h264.sliceMode == 1 && h264.sliceModeData != 0, "a limit on the bytes of a slice");
    refuse_if(number(config.rcParams.qpMapMode) != NV_ENC_QP_MAP_DISABLED, "a map of QPs");
    refuse_if(params.enableEncodeAsync != 0, "the asynchronous mode");
    refuse_if(params.enableMEOnlyMode != 0, "motion estimation alone");
    refuse_if(asks_for_other_output(params), "any output but a bitstream in system memory");
    require(std::max(params.encodeWidth, params.encodeHeight) <= longest_side, NV_ENC_ERR_INVALID_PARAM,
            "the width and the height must be at most 8192");
}

h264::Colour colour_of(const NV_ENC_CONFIG_H264_VUI_PARAMETERS& vui) {
    h264::Colour colour;
    if (vui.chromaSampleLocationFlag != 0) colour.chroma_location = narrow(vui.chromaSampleLocationTop);
    if (vui.videoSignalTypePresentFlag == 0) return colour;
    colour.full_range = vui.videoFullRangeFlag != 0;
    if (vui.colourDescriptionPresentFlag == 0) return colour;
    colour.primaries = narrow(number(vui.colourPrimaries));
    colour.transfer = narrow(number(vui.transferCharacteristics));
    // FFmpeg 5.1 passes on its input's word for RGB, which 4:2:0 cannot be.
    if (number(vui.colourMatrix) != 0) colour.matrix = narrow(number(vui.colourMatrix));
    return colour;
}

h264::VideoFormat format_of(const NV_ENC_INITIALIZE_PARAMS& params, const NV_ENC_CONFIG_H264& h264) {
    h264::VideoFormat format{.width = narrow(params.encodeWidth),
                             .height = narrow(params.encodeHeight),
                             .constant_frame_rate = h264.enableVFR == 0,
                             .colour = colour_of(h264.h264VUIParameters)};
    if (params.frameRateNum != 0 && params.frameRateDen != 0)
        format.frame_rate = reduced(params.frameRateNum, params.frameRateDen);
    if (params.darWidth != 0 && params.darHeight != 0)
        format.pixel_aspect =
            reduced(uint64_t{params.darWidth} * params.encodeHeight, uint64_t{params.darHeight} * params.encodeWidth);
    return format;
}

// A tool that is turned off may need a lower profile, which the decoders of the named one also play.
h264::Profile profile_of(const NV_ENC_CONFIG& config) {
    const auto is_named = [&](const GUID& profile) { return same(profile, config.profileGUID); };
    refuse_if(!is_named({}) && std::ranges::none_of(profiles(), is_named),
              "any profile but Baseline, Main and High, which are 8-bit and 4:2:0,");
    const NV_ENC_CONFIG_H264& h264 = config.encodeCodecConfig.h264Config;
    if (is_named(NV_ENC_H264_PROFILE_BASELINE_GUID) ||
        number(h264.entropyCodingMode) == NV_ENC_H264_ENTROPY_CODING_MODE_CAVLC)
        return h264::Profile::baseline;
    const bool lacks_8x8 = number(h264.adaptiveTransformMode) == NV_ENC_H264_ADAPTIVE_TRANSFORM_DISABLE;
    return is_named(NV_ENC_H264_PROFILE_MAIN_GUID) || lacks_8x8 ? h264::Profile::main : h264::Profile::high;
}

void set_structure(const NV_ENC_CONFIG& config, bool client_chooses_types, Settings& settings) {
    require(config.frameIntervalP >= 0 && config.frameIntervalP <= encoder::max_b_frames + 1, NV_ENC_ERR_INVALID_PARAM,
            "frameIntervalP must be from 0 to 8, for at most 7 B-frames");
    const NV_ENC_RC_PARAMS& rate = config.rcParams;
    const auto or_endless = [](uint32_t frames) { return frames != 0 ? narrow(frames) : INT32_MAX; };
    const int interval =
        std::min(or_endless(config.gopLength), or_endless(config.encodeCodecConfig.h264Config.idrPeriod));
    settings.keyframe_interval = client_chooses_types ? INT32_MAX : config.frameIntervalP == 0 ? 1 : interval;
    const bool keeps_order = client_chooses_types || rate.zeroReorderDelay != 0 ||
                             settings.profile == h264::Profile::baseline ||
                             same(config.profileGUID, NV_ENC_H264_PROFILE_CONSTRAINED_HIGH_GUID);
    const int group = keeps_order ? 1 : std::clamp(config.frameIntervalP, 1, settings.keyframe_interval);
    settings.b_frames = group - 1;
    const bool looks_ahead = rate.enableLookahead != 0 && !client_chooses_types;
    settings.lookahead = looks_ahead ? rate.lookaheadDepth : 0;
    settings.keyframes_at_cuts = looks_ahead && rate.disableIadapt == 0;
    // As many as FFmpeg keeps under way. A client that takes each packet at once gets it at once all the same.
    settings.max_delay = std::min(4 * group - 1 + *settings.lookahead, encoder::longest_delay);
}

// Slices shorten a frame's way through the encoder, and so matter where few frames are under way. FFmpeg asks for one
// unless it is told otherwise, so that leaves the choice to us.
int slices_of(const NV_ENC_CONFIG_H264& h264, const Settings& settings) {
    enum { of_macroblocks = 0, of_rows = 2, in_a_frame = 3 };
    require(h264.sliceMode <= in_a_frame, NV_ENC_ERR_INVALID_PARAM, "there is no such slice mode");
    const auto grid = h264::Grid::covering(settings.format.width, settings.format.height);
    const auto with_rows = [&](int rows) { return (grid.rows - 1) / std::max(rows, 1) + 1; };
    const int data = narrow(h264.sliceModeData);
    if (h264.sliceMode == in_a_frame && data > 1) return data;
    if (h264.sliceMode == of_rows && data > 0) return with_rows(data);
    if (h264.sliceMode == of_macroblocks && data > 0) return with_rows(data / std::max(grid.columns, 1));
    return with_rows(settings.b_frames < 3 ? 9 : 17);
}

void set_constant_bitrate(const NV_ENC_CONFIG& config, uint32_t tuning, Settings& settings) {
    const NV_ENC_RC_PARAMS& rate = config.rcParams;
    const NV_ENC_CONFIG_H264& h264 = config.encodeCodecConfig.h264Config;
    settings.max_bitrate = settings.bitrate = rate.averageBitRate;
    const double seconds = is_low_latency(tuning) ? std::clamp(2 * settings.frame_seconds(), 0.25, 1.0) : 1;
    settings.buffer_bits = rate.vbvBufferSize != 0 ? rate.vbvBufferSize : int64_t(seconds * rate.averageBitRate);
    settings.constant_bitrate = h264.enableFillerDataInsertion != 0 || h264.outputBufferingPeriodSEI != 0;
}

void set_variable_bitrate(const NV_ENC_RC_PARAMS& rate, Settings& settings) {
    if (rate.maxBitRate != 0) {
        settings.max_bitrate = rate.maxBitRate;
        settings.buffer_bits = rate.vbvBufferSize != 0 ? rate.vbvBufferSize : rate.maxBitRate;
    }
    if (rate.targetQuality != 0 || rate.targetQualityLSB != 0)
        settings.crf = rate.targetQuality + rate.targetQualityLSB / 256.0;
    else if (rate.averageBitRate != 0)
        settings.bitrate = std::min<int64_t>(rate.averageBitRate, settings.max_bitrate.value_or(INT64_MAX));
}

void set_rate(const NV_ENC_CONFIG& config, uint32_t tuning, Settings& settings) {
    // The last of each were dropped from the API in 12.1.
    constexpr uint32_t constant_modes[] = {NV_ENC_PARAMS_RC_CBR, 0x8, 0x10};
    constexpr uint32_t variable_modes[] = {NV_ENC_PARAMS_RC_VBR, 0x4, 0x20};
    const NV_ENC_RC_PARAMS& rate = config.rcParams;
    const uint32_t mode = number(rate.rateControlMode);
    if (mode == NV_ENC_PARAMS_RC_CONSTQP) {
        settings.qps = {narrow(rate.constQP.qpIntra), narrow(rate.constQP.qpInterP), narrow(rate.constQP.qpInterB)};
        return;
    }
    const bool is_constant = std::ranges::count(constant_modes, mode) > 0;
    require(is_constant || std::ranges::count(variable_modes, mode) > 0, NV_ENC_ERR_INVALID_PARAM,
            "there is no such mode of rate control");
    if (is_constant && rate.averageBitRate != 0)
        set_constant_bitrate(config, tuning, settings);
    else
        set_variable_bitrate(rate, settings);
    if (rate.enableMinQP != 0 || rate.enableMaxQP != 0)
        settings.qp_range = {rate.enableMinQP != 0 ? narrow(rate.minQP.qpInterP) : 0,
                             rate.enableMaxQP != 0 ? narrow(rate.maxQP.qpInterP) : h264::max_qp};
}

}  // namespace

Setup translate(const NV_ENC_INITIALIZE_PARAMS& params, const NV_ENC_CONFIG* earlier) {
    require_h264(params.encodeGUID);
    const uint32_t tuning = number(params.tuningInfo);
    check_tuning(tuning);
    const GUID preset = same(params.presetGUID, {}) ? NV_ENC_PRESET_P4_GUID : params.presetGUID;
    Setup setup{};
    if (params.encodeConfig != nullptr)
        setup.config = checked(params.encodeConfig);
    else if (earlier != nullptr)
        setup.config = *earlier;
    else
        fill_preset(preset, tuning, setup.config);
    const NV_ENC_CONFIG& config = setup.config;
    const NV_ENC_CONFIG_H264& h264 = config.encodeCodecConfig.h264Config;
    refuse_the_unsupported(params, config);
    setup.client_chooses_types = params.enablePTD == 0;
    setup.writes_parameter_sets = h264.disableSPSPPS == 0;
    setup.reports_slices = params.reportSliceOffsets != 0;

    Settings& settings = setup.settings;
    settings.format = format_of(params, h264);
    settings.preset = preset_of(preset);
    settings.profile = profile_of(config);
    if (h264.level != NV_ENC_LEVEL_AUTOSELECT) settings.level = narrow(h264.level);
    settings.repeats_parameter_sets = setup.writes_parameter_sets && h264.repeatSPSPPS != 0;
    settings.with_delimiters = h264.outputAUD != 0;
    set_structure(config, setup.client_chooses_types, settings);
    settings.slices = slices_of(h264, settings);
    set_rate(config, tuning, settings);
    encoder::validate(settings);
    encoder::choose_sequence(settings);  // which refuses a level that cannot hold the rest
    return setup;
}

bool differ_in_bitrate_only(const Settings& before, Settings after) {
    const auto choices = [](const Settings& s) {
        return std::tuple(s.preset, s.level, s.slices, s.keyframe_interval, s.b_frames, s.keyframes_at_cuts,
                          s.repeats_parameter_sets, s.with_delimiters, s.max_delay, s.lookahead, s.qps, s.qp_range,
                          s.crf, s.bitrate.has_value(), s.max_bitrate.has_value(), s.constant_bitrate);
    };
    const auto rates = [](auto& s) { return std::tie(s.bitrate, s.max_bitrate, s.buffer_bits); };
    if (choices(before) != choices(after) || (!before.bitrate && rates(before) != rates(after))) return false;
    rates(after) = rates(before);
    return h264::write_parameter_sets(encoder::choose_sequence(before)) ==
           h264::write_parameter_sets(encoder::choose_sequence(after));
}

}  // namespace warp264::nvenc
