#pragma once
#include <filesystem>
#include <stdexcept>

#include "job/queue.hpp"

namespace warp264::job {

// Runs `work`, and puts the file's name before the message of any failure.
template <class Work>
auto blaming(const std::filesystem::path& file, const Work& work) {
    try {
        return work();
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        throw std::runtime_error(file.string() + ": " + error.what());
    }
}

}  // namespace warp264::job
