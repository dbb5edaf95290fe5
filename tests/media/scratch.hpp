#pragma once
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace warp264::test {

// Each test runs in an empty folder of its own.
class InScratchFolder : public testing::Test {
protected:
    InScratchFolder() {
        std::filesystem::create_directories(folder_);
        std::filesystem::current_path(folder_);
    }
    ~InScratchFolder() override {
        std::filesystem::current_path(previous_);
        std::filesystem::remove_all(folder_);
    }

    static void ffmpeg(std::string_view words) {
        ASSERT_EQ(std::system(fmt::format("ffmpeg -nostdin -v error -y {}", words).c_str()), 0) << words;
    }

private:
    std::filesystem::path previous_ = std::filesystem::current_path();
    std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("warp264-test-{}", getpid());
};

}  // namespace warp264::test
