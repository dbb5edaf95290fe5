// Closing NVDEC takes up to 0.4 s, and the system does it sooner when the process ends. So a process that ends after
// one job leaves its last decoders open. Safe to share between threads.
#pragma once
#include <memory>

namespace warp264::media {

struct OpenDecoder;

void leave_last_decoders_open();

// If so, the process must end with std::quick_exit: the libraries cannot be shut down under them.
bool has_decoders_left_open();

// Closes the decoder, unless it is to be left open until `close_retired_decoders`.
void retire(std::unique_ptr<OpenDecoder> decoder);
void close_retired_decoders();

}  // namespace warp264::media
