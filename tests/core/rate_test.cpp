// Rate control, judged by the sizes of the packets alone.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "round_trip.hpp"

namespace warp264::test {
namespace {

using encoder::Settings;

constexpr int frame_rate = 30;

Footage joined(std::initializer_list<std::pair<Content, int>> scenes, int width = 160, int height = 96) {
    Footage all{width, height, {}};
    for (const auto& [content, frames] : scenes)
        std::ranges::move(make_footage(content, width, height, frames, all.frames.size()).frames,
                          std::back_inserter(all.frames));
    return all;
}

Footage noise_after_black() {
    Footage footage = joined({{Content::noise, 150}});
    for (int frame = 0; frame < 70; ++frame) {
        std::ranges::fill(footage.frames[frame], 128);
        std::fill_n(footage.frames[frame].begin(), footage.width * footage.height, 16);
    }
    return footage;
}

double bitrate_of(const Coded& coded) {
    return 8.0 * double(coded.bytes().size()) * frame_rate / double(coded.packets.size());
}

struct Fullness {
    double least;
    double most;  // if nothing stopped the inflow
};

Fullness run_buffer(const Coded& coded, double rate, double size, double start) {
    Fullness seen{size, 0};
    double bits = start * size;
    for (const encoder::Packet& packet : coded.packets) {
        bits -= 8.0 * double(packet.bytes.size());
        seen.least = std::min(seen.least, bits);
        seen.most = std::max(seen.most, bits + rate / frame_rate);
        bits = std::min(bits + rate / frame_rate, size);
    }
    return seen;
}

Settings at_bitrate(const Footage& footage, int64_t bitrate) {
    Settings settings = settings_for(footage);
    settings.bitrate = bitrate;
    settings.expected_frames = std::ssize(footage.frames);
    return settings;
}

// The steepest step in size that halving finds within a 64th of the CRF, on grain that is alike in all blocks.
double largest_size_step(bool dithers) {
    Footage footage = joined({{Content::flat, 24}});
    std::mt19937 random(1);
    for (Image& frame : footage.frames)
        for (uint8_t& sample : frame) sample = uint8_t(120 + random() % 17);
    const auto cpu = compute::open_cpu();
    Settings settings = settings_for(footage);
    settings.level = 40;  // whose limits leave the CRF alone
    settings.dithers_crf = dithers;
    const auto size_at = [&](double crf) {
        settings.crf = crf;
        return double(encode(*cpu, settings, footage).bytes().size());
    };
    double crf = 22;
    double larger = size_at(crf);
    double smaller = size_at(crf + 1);
    for (int halvings = 1; halvings <= 6; ++halvings) {
        const double step = 1.0 / (1 << halvings);
        const double middle = size_at(crf + step);
        const bool is_later = middle / smaller > larger / middle;
        (is_later ? larger : smaller) = middle;
        crf += is_later ? step : 0;
    }
    return larger / smaller;
}

TEST(Rate, ADitheredCrfLeavesNoGapInTheSizes) {
    EXPECT_GT(largest_size_step(false), 1.15);
    EXPECT_LT(largest_size_step(true), 1.10);
}

TEST(Rate, OnePassMeetsTheBitrate) {
    const auto cpu = compute::open_cpu();
    for (const auto& [frames, tolerance] : {std::pair(60, 0.05), std::pair(300, 0.02)}) {
        const Footage footage = joined({{Content::objects, frames}});
        for (const int64_t bitrate : {60'000, 400'000})
            EXPECT_NEAR(bitrate_of(encode(*cpu, at_bitrate(footage, bitrate), footage)) / double(bitrate), 1, tolerance)
                << frames << " frames at " << bitrate;
    }
}

TEST(Rate, ARehearsedClipMeetsIt) {
    const Footage footage = joined({{Content::objects, 90}, {Content::pan, 50}}, 96, 64);
    for (const int64_t bitrate : {30'000, 150'000}) {
        Settings settings = at_bitrate(footage, bitrate);
        settings.rehearses_whole_clip = true;
        const Coded coded = encode(*compute::open_cpu(), settings, footage);
        EXPECT_NEAR(bitrate_of(coded) / double(bitrate), 1, 0.05) << bitrate;
        EXPECT_TRUE(encode(*compute::open_cpu(1), settings, footage).bytes() == coded.bytes());
    }
    for (const int expected_frames : {1, 100, 200}) {
        Settings mistaken = at_bitrate(footage, 30'000);
        mistaken.rehearses_whole_clip = true;
        mistaken.expected_frames = expected_frames;
        EXPECT_EQ(encode(*compute::open_cpu(), mistaken, footage).packets.size(), footage.frames.size());
    }
}

TEST(Rate, ASecondPassMeetsItFromStillToViolentAndBack) {
    const auto cpu = compute::open_cpu();
    const Footage footage =
        joined({{Content::still, 100}, {Content::fast_pan, 50}, {Content::objects, 50}, {Content::still, 100}});
    for (const int64_t bitrate : {100'000, 140'000, 300'000}) {
        Settings settings = at_bitrate(footage, bitrate);
        settings.survey = encode(*cpu, settings, footage).survey;
        EXPECT_NEAR(bitrate_of(encode(*cpu, settings, footage)) / double(bitrate), 1, 0.02) << bitrate;
    }
}

TEST(Rate, TheBufferNeverRunsDry) {
    const Footage footages[] = {noise_after_black(),
                                joined({{Content::still, 50}, {Content::cuts, 60}, {Content::binary_noise, 20}})};
    for (const Footage& footage : footages)
        for (const auto& [rate, size] :
             {std::pair(30'000, 30'000), std::pair(200'000, 40'000), std::pair(150'000, 300'000)})
            for (const bool with_average : {false, true}) {
                SCOPED_TRACE(testing::Message() << rate << " into " << size << ", average " << with_average);
                Settings settings = with_average ? at_bitrate(footage, rate * 2 / 3) : settings_for(footage);
                settings.crf = 15;
                settings.max_bitrate = rate;
                settings.buffer_bits = size;
                const Coded coded = encode(*compute::open_cpu(), settings, footage);
                EXPECT_GE(run_buffer(coded, rate, size, 0.9).least, 0);
                EXPECT_EQ(decode(coded).frames.size(), footage.frames.size());
            }
}

TEST(Rate, ACappedCrfUsesMostOfTheCap) {
    const Footage footage = joined({{Content::objects, 150}});
    for (const int size : {40'000, 200'000}) {
        Settings settings = settings_for(footage);
        settings.crf = 10;
        settings.max_bitrate = 100'000;
        settings.buffer_bits = size;
        EXPECT_GT(bitrate_of(encode(*compute::open_cpu(), settings, footage)), 85'000) << size;
    }
}

TEST(Rate, NoiseKeepsToTheDeclaredLevel) {
    const Footage footage = joined({{Content::noise, 60}});
    Settings settings = settings_for(footage);
    settings.crf = 10;
    settings.level = 11;
    const Coded coded = encode(*compute::open_cpu(), settings, footage);
    EXPECT_EQ(decode(coded).level, 11);
    EXPECT_GE(run_buffer(coded, 192 * 1250, 500 * 1250, 1).least, 0);
}

TEST(Rate, AConstantBitrateNeitherDrainsNorFloodsTheBuffer) {
    const Footage footage = joined({{Content::flat, 60}, {Content::objects, 150}, {Content::still, 90}});
    Settings settings = at_bitrate(footage, 150'000);
    settings.constant_bitrate = true;
    settings.buffer_bits = 100'000;
    const Coded coded = encode(*compute::open_cpu(), settings, footage);
    const Fullness fullness = run_buffer(coded, 150'000, 100'000, 0.75);
    EXPECT_GE(fullness.least, 0);
    EXPECT_LE(fullness.most, 100'001);
    EXPECT_NEAR(bitrate_of(coded) / 150'000, 1, 0.02);
    EXPECT_EQ(decode(coded).frames.size(), footage.frames.size());
}

// The most decibels by which a frame is worse than both of its neighbours.
double deepest_dip(const Footage& footage, const Coded& coded) {
    const std::vector<Image> shown = decode(coded).frames;
    std::vector<double> psnr;
    for (size_t frame = 0; frame < shown.size(); ++frame)
        psnr.push_back(luma_psnr({footage.width, footage.height, {footage.frames[frame]}}, {shown[frame]}));
    double deepest = 0;
    for (size_t frame = 1; frame + 1 < psnr.size(); ++frame)
        deepest = std::max(deepest, std::min(psnr[frame - 1], psnr[frame + 1]) - psnr[frame]);
    return deepest;
}

TEST(Rate, ABufferThatRunsLowRuinsNoSingleFrame) {
    const Footage footage =
        joined({{Content::pan, 40}, {Content::objects, 40}, {Content::fast_pan, 30}, {Content::objects, 40}});
    for (const int rate : {80'000, 120'000})
        for (const bool is_constant : {false, true}) {
            Settings settings = is_constant ? at_bitrate(footage, rate) : settings_for(footage);
            settings.constant_bitrate = is_constant;
            if (!is_constant) {
                settings.crf = 15;
                settings.max_bitrate = settings.buffer_bits = rate;
            }
            EXPECT_LT(deepest_dip(footage, encode(*compute::open_cpu(), settings, footage)), 5)
                << rate << ' ' << is_constant;
        }
}

TEST(Rate, AnImpossibleBufferIsAnError) {
    const Footage footage = joined({{Content::noise, 30}});
    Settings settings = settings_for(footage);
    settings.max_bitrate = settings.buffer_bits = 1000;
    EXPECT_THROW(encode(*compute::open_cpu(), settings, footage), std::runtime_error);
}

TEST(Rate, TheMemoryBudgetChangesNoByte) {
    const Footage footage = noise_after_black();
    Settings settings = at_bitrate(footage, 100'000);
    settings.max_bitrate = settings.buffer_bits = 120'000;
    const std::vector<uint8_t> plenty = encode(*compute::open_cpu(3), settings, footage).bytes();
    settings.memory_budget = 67'300'000;  // a few frames under way
    EXPECT_TRUE(encode(*compute::open_cpu(1), settings, footage).bytes() == plenty);
}

TEST(Rate, AHigherCrfGivesFewerBitsAndLessFidelity) {
    const Footage footage = joined({{Content::objects, 20}});
    double bitrate = 1e9;
    double psnr = 100;
    for (const double crf : {1, 12, 23, 34, 45}) {
        Settings settings = settings_for(footage);
        settings.crf = crf;
        const Coded coded = encode(*compute::open_cpu(), settings, footage);
        const double now = luma_psnr(footage, decode(coded).frames);
        EXPECT_LT(bitrate_of(coded), bitrate);
        EXPECT_LT(now, psnr);
        EXPECT_GT(now, 48 - 0.72 * crf);
        bitrate = bitrate_of(coded);
        psnr = now;
    }
}

}  // namespace
}  // namespace warp264::test
