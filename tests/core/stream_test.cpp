// What the headers and the order of frames promise.
#include <gtest/gtest.h>

#include <algorithm>

#include "picture_buffer_model.hpp"

namespace warp264::test {
namespace {

using encoder::Settings;

Coded encode_on_cpu(const Settings& settings, const Footage& footage) {
    return encode(*compute::open_cpu(), settings, footage);
}

std::vector<int64_t> keyframes_of(const Coded& coded) {
    std::vector<int64_t> times;
    for (const encoder::Packet& packet : coded.packets)
        if (packet.keyframe) times.push_back(packet.pts);
    return times;
}

TEST(Stream, PictureBufferHoldsEveryPyramidAfterEveryOther) {
    const Footage footage = make_footage(Content::pan, 16, 16, 150, 1);
    for (int b_frames = 0; b_frames <= encoder::max_b_frames; ++b_frames)
        for (const int interval : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 250}) {
            SCOPED_TRACE(testing::Message() << b_frames << " B-frames, keyframe every " << interval);
            Settings settings = settings_for(footage);
            settings.b_frames = b_frames;
            settings.keyframe_interval = interval;
            settings.preset = encoder::Preset(interval % 3);
            const BufferUse use = model_picture_buffer(encode_on_cpu(settings, footage));
            EXPECT_LE(use.declared_frames, 4);  // all that level 4 holds of 1080p
            EXPECT_LE(use.most_frames, use.declared_frames);
            EXPECT_LE(use.most_references, use.declared_references);
            EXPECT_LE(use.most_reorder, use.declared_reorder);
        }
}

TEST(Stream, DecodingTimesRiseAndPrecedeUnevenDisplayTimes) {
    const Footage footage = make_footage(Content::pan, 32, 32, 40, 2);
    const auto cpu = compute::open_cpu();
    std::vector<encoder::Packet> packets;
    encoder::Encoder encoder(*cpu, settings_for(footage),
                             {[&](encoder::Packet&& packet) { packets.push_back(std::move(packet)); }});
    for (int64_t frame = 0; frame < 40; ++frame) encoder.send(footage.view(frame), 100 + frame * frame, 2 * frame + 1);
    encoder.finish();
    ASSERT_EQ(packets.size(), 40);
    for (size_t i = 0; i < packets.size(); ++i) {
        EXPECT_LE(packets[i].dts, packets[i].pts);
        EXPECT_TRUE(i == 0 || packets[i].dts > packets[i - 1].dts);
        EXPECT_EQ(packets[i].pts, 100 + packets[i].duration / 2 * (packets[i].duration / 2));
    }
}

TEST(Stream, HeadersCarryTheFormat) {
    const Footage footage = make_footage(Content::still, 50, 38, 2, 3);
    Settings settings = settings_for(footage);
    settings.format.frame_rate = {30000, 1001};
    settings.format.pixel_aspect = {64, 45};
    settings.format.colour = {9, 14, 9, true, 2};
    const h264::VideoFormat format = decode(encode_on_cpu(settings, footage)).format;
    EXPECT_EQ(std::tie(format.width, format.height), std::tuple(50, 38));
    EXPECT_EQ(std::tie(format.frame_rate.numerator, format.frame_rate.denominator), std::tuple(30000, 1001));
    EXPECT_EQ(std::tie(format.pixel_aspect.numerator, format.pixel_aspect.denominator), std::tuple(64, 45));
    const h264::Colour& colour = format.colour;
    EXPECT_EQ(std::tie(colour.primaries, colour.transfer, colour.matrix, colour.full_range, colour.chroma_location),
              std::tuple(9, 14, 9, true, 2));
}

int level_of(
    int width, int height, int frame_rate, const std::function<void(Settings&)>& change = [](Settings&) {}) {
    Settings settings;
    settings.format = {.width = width, .height = height, .frame_rate = {frame_rate, 1}, .colour = {}};
    change(settings);
    constexpr size_t level_byte = 7;
    return encoder::Encoder(*compute::open_cpu(), settings, {}).parameter_sets().at(level_byte);
}

TEST(Stream, LevelIsTheUsualOneUnlessARequestNeedsMore) {
    EXPECT_EQ(level_of(640, 360, 30), 30);
    EXPECT_EQ(level_of(1280, 720, 30), 31);
    EXPECT_EQ(level_of(1280, 720, 60), 32);
    EXPECT_EQ(level_of(1920, 1080, 30), 41);
    EXPECT_EQ(level_of(1920, 1080, 60), 42);
    EXPECT_EQ(level_of(3840, 2160, 30), 51);
    EXPECT_EQ(level_of(1920, 1080, 30, [](Settings& s) { s.bitrate = 4'000'000; }), 40);
    EXPECT_EQ(level_of(1920, 1080, 30, [](Settings& s) { s.bitrate = 80'000'000; }), 50);
    EXPECT_EQ(level_of(640, 360, 30, [](Settings& s) { s.bitrate = 2'000'000, s.has_large_bursts = true; }), 31);
    EXPECT_EQ(level_of(1920, 1080, 30, [](Settings& s) { s.bitrate = 20'000'000, s.has_large_bursts = true; }), 41);
    EXPECT_EQ(level_of(1920, 1080, 30, [](Settings& s) { s.max_bitrate = 8'000'000, s.buffer_bits = 40'000'000; }), 41);
    EXPECT_EQ(level_of(1280, 720, 30, [](Settings& s) { s.level = 40; }), 40);
}

TEST(Stream, SettingsThatCannotBeMetAreRefused) {
    const std::function<void(Settings&)> changes[] = {
        [](Settings& s) { s.level = 31; },
        [](Settings& s) { s.level = 43; },
        [](Settings& s) { s.level = 40, s.bitrate = 30'000'000; },
        [](Settings& s) { s.crf = 52; },
        [](Settings& s) { s.format.width = 1919; },
        [](Settings& s) { s.format.width = s.format.height = 8192; },
        [](Settings& s) { s.b_frames = 8; },
        [](Settings& s) { s.b_frames = 1, s.profile = h264::Profile::baseline; },
        [](Settings& s) { s.max_bitrate = 1'000'000; },
        [](Settings& s) { s.bitrate = 2'000'000, s.max_bitrate = s.buffer_bits = 1'000'000; },
        [](Settings& s) { s.constant_bitrate = true; },
    };
    for (const auto& change : changes)
        EXPECT_THROW(level_of(1920, 1080, 30, change), std::invalid_argument) << &change - changes;
    EXPECT_THROW(level_of(1920, 1080, 30, [](Settings& s) { s.memory_budget = 100'000'000; }), std::runtime_error);
}

TEST(Stream, KeyframesComeAtCutsAndAtTheInterval) {
    const Footage cuts = make_footage(Content::cuts, 320, 192, 3 * cut_interval, 4);
    EXPECT_EQ(keyframes_of(encode_on_cpu(settings_for(cuts), cuts)),
              (std::vector<int64_t>{0, cut_interval, 2 * cut_interval}));
    for (const Content content : {Content::fast_pan, Content::noise, Content::fade}) {
        const Footage footage = make_footage(content, 160, 96, 18, 5);
        Settings settings = settings_for(footage);
        settings.keyframe_interval = 11;
        EXPECT_EQ(keyframes_of(encode_on_cpu(settings, footage)), (std::vector<int64_t>{0, 11})) << int(content);
    }
}

TEST(Stream, OnlyFadesAreWeighted) {
    for (const Content content : {Content::fade, Content::pan}) {
        const Footage footage = make_footage(content, 320, 192, 17, 6);
        const int weighted = model_picture_buffer(encode_on_cpu(settings_for(footage), footage)).weighted_slices;
        EXPECT_EQ(weighted > 0, content == Content::fade);
    }
}

TEST(Stream, AFailingConsumerStopsTheEncoderWithItsError) {
    const Footage footage = make_footage(Content::pan, 32, 32, 1, 7);
    const auto cpu = compute::open_cpu();
    encoder::Encoder encoder(*cpu, settings_for(footage),
                             {[](encoder::Packet&&) { throw std::range_error("disk full"); }});
    const auto send_all = [&] {
        for (int frame = 0; frame < 1000; ++frame) encoder.send(footage.view(0), frame, 1);
        encoder.finish();
    };
    EXPECT_THROW(send_all(), std::range_error);
}

}  // namespace
}  // namespace warp264::test
