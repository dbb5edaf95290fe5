#include "media/last_decoders.hpp"

#include <mutex>
#include <vector>

#include "media/decoder_shelf.hpp"

namespace warp264::media {
namespace {

std::mutex mutex;
bool leaves_open = false;
std::vector<std::unique_ptr<OpenDecoder>> retired;

}  // namespace

void leave_last_decoders_open() {
    const std::lock_guard lock(mutex);
    leaves_open = true;
}

bool has_decoders_left_open() {
    const std::lock_guard lock(mutex);
    return !retired.empty();
}

void retire(std::unique_ptr<OpenDecoder> decoder) {
    const std::lock_guard lock(mutex);
    if (leaves_open && decoder) retired.push_back(std::move(decoder));
}

void close_retired_decoders() {
    const std::lock_guard lock(mutex);
    retired.clear();
}

}  // namespace warp264::media
