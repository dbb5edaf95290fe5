#pragma once
#include <cstddef>
#include <memory>

#include "compute/device.hpp"

namespace warp264::compute {

// An uninitialised array that a device owns.
template <class T>
class Buffer {
public:
    Buffer() = default;
    Buffer(Device& device, size_t count, Memory memory = Memory::device)
        : items_(static_cast<T*>(device.allocate(count * sizeof(T), memory)), Release{&device, memory}),
          count_(count) {}

    [[nodiscard]] T* data() const { return items_.get(); }
    [[nodiscard]] size_t size() const { return count_; }
    [[nodiscard]] size_t bytes() const { return count_ * sizeof(T); }

    // For mapped memory only.
    T& operator[](size_t index) const { return data()[index]; }

private:
    struct Release {
        Device* device;
        Memory memory;
        void operator()(T* items) const { device->release(items, memory); }
    };
    std::unique_ptr<T, Release> items_;
    size_t count_ = 0;
};

}  // namespace warp264::compute
