#include <stdexcept>

#include "compute/device.hpp"

namespace warp264::compute {

std::unique_ptr<Device> open_cuda(int /*index*/) { throw std::runtime_error("this build has no CUDA support"); }

}  // namespace warp264::compute
