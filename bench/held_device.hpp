// A profiler runs one kernel at a time, so the wavefront would get a few frames for each launch. On this device it
// waits before each, and then finds the whole clip posted.
#pragma once
#include <chrono>
#include <thread>

#include "compute/device.hpp"

namespace warp264::bench {

class HeldDevice final : public compute::Device {
public:
    HeldDevice(compute::Device& device, double seconds) : device_(device), hold_(seconds) {}

    // The wavefront's own thread asks this just before it launches.
    [[nodiscard]] int processors() const override {
        if (std::this_thread::get_id() != maker_) std::this_thread::sleep_for(hold_);
        return device_.processors();
    }

    [[nodiscard]] std::string id() const override { return device_.id(); }
    [[nodiscard]] std::string name() const override { return device_.name(); }
    [[nodiscard]] size_t free_memory() const override { return device_.free_memory(); }
    [[nodiscard]] void* cuda_context() const override { return device_.cuda_context(); }
    std::unique_ptr<compute::Stream> make_stream(compute::Priority priority) override {
        return device_.make_stream(priority);
    }
    void* allocate(size_t bytes, compute::Memory memory) override { return device_.allocate(bytes, memory); }
    void release(void* pointer, compute::Memory memory) noexcept override { device_.release(pointer, memory); }

private:
    compute::Device& device_;
    std::chrono::duration<double> hold_;
    std::thread::id maker_ = std::this_thread::get_id();
};

}  // namespace warp264::bench
