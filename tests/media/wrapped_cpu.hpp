#pragma once
#include "compute/device.hpp"

namespace warp264::test {

// The CPU, for tests that change a part of it.
class WrappedCpu : public compute::Device {
public:
    [[nodiscard]] std::string id() const override { return cpu_->id(); }
    [[nodiscard]] std::string name() const override { return cpu_->name(); }
    [[nodiscard]] int processors() const override { return cpu_->processors(); }
    [[nodiscard]] size_t free_memory() const override { return cpu_->free_memory(); }
    [[nodiscard]] void* cuda_context() const override { return nullptr; }
    std::unique_ptr<compute::Stream> make_stream(compute::Priority priority) override {
        return cpu_->make_stream(priority);
    }
    void* allocate(size_t bytes, compute::Memory memory) override { return cpu_->allocate(bytes, memory); }
    void release(void* pointer, compute::Memory memory) noexcept override { cpu_->release(pointer, memory); }

private:
    std::unique_ptr<compute::Device> cpu_ = compute::open_cpu(2);
};

}  // namespace warp264::test
