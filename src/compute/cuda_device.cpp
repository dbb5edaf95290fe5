// Uses the static CUDA runtime only, which loads the driver on demand, so the program also starts without one.
#include <cuda.h>
#include <fmt/format.h>

#include <atomic>
#include <tuple>

#include "compute/cuda_check.hpp"
#include "compute/cuda_count.hpp"
#include "compute/cuda_guest.hpp"

namespace warp264::compute {
namespace {

constexpr int oldest_architecture = 8;

std::atomic<uint64_t> allocations;  // Several objects may stand for one GPU.

// What the runtime does not offer.
struct Driver {
    decltype(&cuCtxGetCurrent) get_context = find<decltype(get_context)>("cuCtxGetCurrent");
    decltype(&cuCtxSetCurrent) set_context = find<decltype(set_context)>("cuCtxSetCurrent");

    template <class Function>
    static Function find(const char* name) {
        void* entry = nullptr;
        check(cudaGetDriverEntryPointByVersion(name, &entry, CUDA_VERSION / 1000 * 1000, cudaEnableDefault),
              "reach the driver");
        if (entry == nullptr) throw std::runtime_error(fmt::format("the NVIDIA driver lacks {}", name));
        return reinterpret_cast<Function>(entry);
    }
};

const Driver& driver() {
    static const Driver functions;
    return functions;
}

void* current_context() {
    CUcontext context = nullptr;
    if (driver().get_context(&context) != CUDA_SUCCESS) throw std::runtime_error("CUDA cannot name its context");
    return context;
}

// A GPU, and the context to use if it is not the primary one. The runtime works in whichever is current.
struct Place {
    int index;
    CUcontext context = nullptr;

    [[nodiscard]] cudaError_t try_to_select() const {
        if (context == nullptr) return cudaSetDevice(index);
        return driver().set_context(context) == CUDA_SUCCESS ? cudaSuccess : cudaErrorDeviceUninitialized;
    }
    void select() const { check(try_to_select(), "select the GPU"); }
};

class CudaStream final : public Stream {
public:
    CudaStream(Place place, Priority priority) : CudaStream(place, nullptr) {
        is_owned_ = true;
        check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priority == Priority::high ? -1 : 0),
              "create a stream");
    }
    CudaStream(Place place, cudaStream_t stream) : place_(place), stream_(stream) {
        place_.select();
        // A blocking event lets the waiting thread sleep; cudaStreamSynchronize would spin.
        check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync | cudaEventDisableTiming), "create an event");
    }
    ~CudaStream() override {
        std::ignore = place_.try_to_select();
        cudaEventDestroy(event_);
        if (is_owned_ && stream_ != nullptr) cudaStreamDestroy(stream_);
    }
    CudaStream(const CudaStream&) = delete;
    CudaStream& operator=(const CudaStream&) = delete;

    void copy(void* to, const void* from, size_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, selected()), "copy memory");
    }
    void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                   size_t rows) override {
        check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, cudaMemcpyDefault, selected()),
              "copy a picture");
    }
    void clear(void* memory, size_t bytes) override {
        check(cudaMemsetAsync(memory, 0, bytes, selected()), "clear memory");
    }
    void follow(const Stream& other) override {
        check(cudaEventRecord(event_, static_cast<cudaStream_t>(other.cuda_stream())), "record an event");
        check(cudaStreamWaitEvent(selected(), event_), "order two streams");
    }
    void wait() override {
        check(cudaEventRecord(event_, selected()), "record an event");
        check(cudaEventSynchronize(event_), "finish its work");
    }
    [[nodiscard]] void* cuda_stream() const override { return selected(); }

private:
    [[nodiscard]] cudaStream_t selected() const {
        place_.select();
        return stream_;
    }

    Place place_;
    cudaStream_t stream_;
    bool is_owned_ = false;
    cudaEvent_t event_ = nullptr;
};

class CudaDevice final : public Device {
public:
    explicit CudaDevice(Place place) : place_(place) {
        check(cudaGetDeviceProperties(&properties_, place.index), "describe the GPU");
        if (properties_.major < oldest_architecture)
            throw std::runtime_error(fmt::format("{} has compute capability {}.{}, and {}.0 is needed",
                                                 properties_.name, properties_.major, properties_.minor,
                                                 oldest_architecture));
        place.select();
        context_ = current_context();
    }

    [[nodiscard]] std::string id() const override { return fmt::format("cuda:{}", place_.index); }
    [[nodiscard]] std::string name() const override { return properties_.name; }
    [[nodiscard]] int processors() const override { return properties_.multiProcessorCount; }
    [[nodiscard]] size_t free_memory() const override {
        place_.select();
        size_t free = 0;
        size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "measure the GPU's memory");
        return free;
    }
    [[nodiscard]] void* cuda_context() const override { return context_; }
    [[nodiscard]] std::unique_ptr<Device> share() const override { return std::make_unique<CudaDevice>(*this); }
    std::unique_ptr<Stream> make_stream(Priority priority) override {
        return std::make_unique<CudaStream>(place_, priority);
    }

    void* allocate(size_t bytes, Memory memory) override {
        place_.select();
        void* pointer = nullptr;
        if (memory == Memory::device)
            check(cudaMalloc(&pointer, bytes), "allocate GPU memory");
        else
            check(cudaHostAlloc(&pointer, bytes, cudaHostAllocMapped), "allocate pinned memory");
        ++allocations;
        return pointer;
    }
    void release(void* pointer, Memory memory) noexcept override {
        std::ignore = place_.try_to_select();
        if (memory == Memory::device)
            cudaFree(pointer);
        else
            cudaFreeHost(pointer);
    }

    [[nodiscard]] uint64_t memory_epoch() const override { return allocations; }

    [[nodiscard]] Place place() const { return place_; }

private:
    Place place_;
    cudaDeviceProp properties_{};
    void* context_ = nullptr;
};

}  // namespace

int count_cuda_devices() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Device> open_cuda(int index) {
    int driver_version = 0;
    check(cudaDriverGetVersion(&driver_version), "read the driver's version");
    if (driver_version == 0) throw std::runtime_error("no NVIDIA driver is installed");
    int count = 0;
    check(cudaGetDeviceCount(&count), "list the GPUs");
    if (index < 0 || index >= count)
        throw std::runtime_error(fmt::format("there is no GPU {}: this machine has {}", index, count));
    return std::make_unique<CudaDevice>(Place{index});
}

std::unique_ptr<Device> open_cuda_context(void* context) {
    Place place{0, static_cast<CUcontext>(context)};
    place.select();
    check(cudaGetDevice(&place.index), "name the context's GPU");
    return std::make_unique<CudaDevice>(place);
}

std::unique_ptr<Device> open_primary_context(const Device& device) {
    return open_cuda(dynamic_cast<const CudaDevice&>(device).place().index);
}

std::unique_ptr<Stream> borrow_cuda_stream(const Device& device, void* stream) {
    return std::make_unique<CudaStream>(dynamic_cast<const CudaDevice&>(device).place(),
                                        stream != nullptr ? static_cast<cudaStream_t>(stream) : cudaStreamLegacy);
}

KeptContext::KeptContext(bool is_needed) noexcept {
    try {
        if (is_needed) context_ = current_context();
        restores_ = is_needed;
    } catch (const std::runtime_error&) {  // Without a driver there is no context.
    }
}

KeptContext::~KeptContext() {
    if (restores_) driver().set_context(static_cast<CUcontext>(context_));
}

}  // namespace warp264::compute
