#pragma once
#include <filesystem>

#include "job/options.hpp"

namespace warp264::job {

// A file that gets its name only when it is complete. Until then it has a hidden one in the same folder.
class OutputFile {
public:
    // Throws if the output is the input, or exists and may not be replaced.
    explicit OutputFile(const Options& options);
    ~OutputFile() { discard(); }
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

    // Flushes the file to the disk and names it. Returns its size.
    uintmax_t commit();

    // Removes the file, unless it was committed.
    void discard() noexcept;

private:
    void check_target() const;

    const Options& options_;
    std::filesystem::path temporary_;
    int descriptor_ = -1;
};

}  // namespace warp264::job
