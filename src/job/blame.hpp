#pragma once
#include <stdexcept>
#include <string>

#include "compute/queue.hpp"

namespace warp264::job {

// Runs `work`, and puts the file's name before the message of any failure.
template <class Work>
auto blaming(const std::string& file, const Work& work) {
    try {
        return work();
    } catch (const compute::Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        throw std::runtime_error(file + ": " + error.what());
    }
}

}  // namespace warp264::job
