#include "media/decoder_shelf.hpp"

#include <algorithm>
#include <vector>

namespace warp264::media {
namespace {

std::mutex shelves_mutex;
std::vector<DecoderShelf*> shelves;

}  // namespace

DecoderShelf::DecoderShelf(std::unique_ptr<compute::Device> device, int64_t most_bytes)
    : device_(std::move(device)), most_bytes_(most_bytes) {
    const std::lock_guard lock(shelves_mutex);
    shelves.push_back(this);
}

DecoderShelf::~DecoderShelf() {
    const std::lock_guard lock(shelves_mutex);
    std::erase(shelves, this);
}

DecoderShelf* DecoderShelf::on(const compute::Device& device) {
    const std::lock_guard lock(shelves_mutex);
    for (DecoderShelf* shelf : shelves)
        if (shelf->device_->cuda_context() == device.cuda_context()) return shelf;
    return nullptr;
}

std::unique_ptr<OpenDecoder> DecoderShelf::take(const std::string& kind) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(idle_, kind, &Row::value_type::first);
    if (found == idle_.end()) return nullptr;
    std::unique_ptr<OpenDecoder> decoder = std::move(found->second);
    idle_.erase(found);
    return decoder;
}

void DecoderShelf::put(const std::string& kind, std::unique_ptr<OpenDecoder> decoder) {
    Row doomed;  // They are closed without the lock.
    const std::lock_guard lock(mutex_);
    idle_.emplace_front(kind, std::move(decoder));
    auto kept_end = idle_.begin();
    for (int64_t bytes = 0; kept_end != idle_.end() && (bytes += kept_end->second->device_bytes) <= most_bytes_;)
        ++kept_end;
    doomed.splice(doomed.end(), idle_, kept_end, idle_.end());
}

int64_t DecoderShelf::clear() {
    const std::lock_guard lock(mutex_);
    int64_t bytes = 0;
    for (const auto& [kind, decoder] : idle_) bytes += decoder->device_bytes;
    idle_.clear();
    return bytes;
}

}  // namespace warp264::media
