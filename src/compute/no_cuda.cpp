#include <stdexcept>

#include "compute/cuda_count.hpp"
#include "compute/cuda_guest.hpp"
#include "compute/processor_groups.hpp"

namespace warp264::compute {

std::vector<std::vector<int>> find_processor_groups(Device& /*device*/, Stream& /*stream*/) { return {}; }

int count_cuda_devices() { return 0; }

std::unique_ptr<Device> open_cuda(int /*index*/) { throw std::runtime_error("this build has no CUDA support"); }
std::unique_ptr<Device> open_cuda_context(void* /*context*/) { return open_cuda(0); }
std::unique_ptr<Device> open_primary_context(const Device& /*device*/) { return open_cuda(0); }
std::unique_ptr<Stream> borrow_cuda_stream(const Device& /*device*/, void* /*stream*/) {
    return open_cuda(0)->make_stream();
}

KeptContext::KeptContext(bool /*is_needed*/) noexcept {}
KeptContext::~KeptContext() = default;

}  // namespace warp264::compute
