#include "job/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <random>
#include <system_error>
#include <utility>

namespace warp264::job {
namespace {

namespace fs = std::filesystem;

int check_call(int result, const char* failure) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), failure);
    return result;
}

}  // namespace

OutputFile::OutputFile(const Options& options) : options_(options) {
    check_target();
    std::random_device random;
    temporary_ = options.output.parent_path() / fmt::format(".warp264-{:08x}{:08x}.part", random(), random());
    // What replaces a private file stays private.
    std::error_code absent;
    const auto mode = static_cast<mode_t>(fs::status(options.output, absent).permissions()) & 0666;
    descriptor_ =
        check_call(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode | 0600), "cannot create it");
}

void OutputFile::check_target() const {
    std::error_code error;
    if (fs::symlink_status(options_.output, error).type() == fs::file_type::not_found) return;
    if (error) throw std::system_error(error, "cannot create it");
    if (fs::equivalent(options_.input, options_.output, error)) throw std::runtime_error("it is the input");
    if (!fs::is_regular_file(options_.output, error)) throw std::runtime_error("it exists and is not an ordinary file");
    if (!options_.overwrite) throw std::runtime_error("it exists already; --overwrite replaces it");
}

uintmax_t OutputFile::commit() {
    check_call(fsync(descriptor_), "cannot write it");
    const uintmax_t bytes = fs::file_size(temporary_);
    check_target();  // Something may have taken the name meanwhile.
    check_call(rename(temporary_.c_str(), options_.output.c_str()), "cannot give it its name");
    close(std::exchange(descriptor_, -1));
    return bytes;
}

void OutputFile::discard() noexcept {
    if (descriptor_ < 0) return;
    unlink(temporary_.c_str());
    close(std::exchange(descriptor_, -1));
}

}  // namespace warp264::job
