// Uses the static CUDA runtime only, which loads the driver on demand, so the program also starts without one.
#include <cuda.h>
#include <fmt/format.h>

#include "compute/cuda_check.hpp"
#include "compute/device.hpp"

namespace warp264::compute {
namespace {

constexpr int oldest_architecture = 8;

void select(int index) { check(cudaSetDevice(index), "select the GPU"); }

class CudaStream final : public Stream {
public:
    CudaStream(int index, Priority priority) : index_(index) {
        select(index_);
        check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, priority == Priority::high ? -1 : 0),
              "create a stream");
        // A blocking event lets the waiting thread sleep; cudaStreamSynchronize would spin.
        check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync | cudaEventDisableTiming), "create an event");
    }
    ~CudaStream() override {
        cudaEventDestroy(event_);
        cudaStreamDestroy(stream_);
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
    void signal(uint32_t* word, uint32_t value) override { copy(word, &value, sizeof value); }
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
        select(index_);
        return stream_;
    }

    int index_;
    cudaStream_t stream_ = nullptr;
    cudaEvent_t event_ = nullptr;
};

void* current_context() {
    void* entry = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &entry, CUDA_VERSION / 1000 * 1000, cudaEnableDefault),
          "reach the driver");
    CUcontext context = nullptr;
    if (entry == nullptr || reinterpret_cast<decltype(&cuCtxGetCurrent)>(entry)(&context) != CUDA_SUCCESS)
        throw std::runtime_error("CUDA cannot name its context");
    return context;
}

class CudaDevice final : public Device {
public:
    explicit CudaDevice(int index) : index_(index) {
        check(cudaGetDeviceProperties(&properties_, index), "describe the GPU");
        if (properties_.major < oldest_architecture)
            throw std::runtime_error(fmt::format("{} has compute capability {}.{}, and {}.0 is needed",
                                                 properties_.name, properties_.major, properties_.minor,
                                                 oldest_architecture));
        select(index);
        context_ = current_context();
    }

    [[nodiscard]] std::string id() const override { return fmt::format("cuda:{}", index_); }
    [[nodiscard]] std::string name() const override { return properties_.name; }
    [[nodiscard]] int processors() const override { return properties_.multiProcessorCount; }
    [[nodiscard]] size_t free_memory() const override {
        select(index_);
        size_t free = 0;
        size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "measure the GPU's memory");
        return free;
    }
    [[nodiscard]] void* cuda_context() const override { return context_; }
    std::unique_ptr<Stream> make_stream(Priority priority) override {
        return std::make_unique<CudaStream>(index_, priority);
    }

    void* allocate(size_t bytes, Memory memory) override {
        select(index_);
        void* pointer = nullptr;
        if (memory == Memory::device)
            check(cudaMalloc(&pointer, bytes), "allocate GPU memory");
        else
            check(cudaHostAlloc(&pointer, bytes, cudaHostAllocMapped), "allocate pinned memory");
        return pointer;
    }
    void release(void* pointer, Memory memory) noexcept override {
        cudaSetDevice(index_);
        if (memory == Memory::device)
            cudaFree(pointer);
        else
            cudaFreeHost(pointer);
    }

private:
    int index_;
    cudaDeviceProp properties_{};
    void* context_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda(int index) {
    int driver_version = 0;
    check(cudaDriverGetVersion(&driver_version), "read the driver's version");
    if (driver_version == 0) throw std::runtime_error("no NVIDIA driver is installed");
    int count = 0;
    check(cudaGetDeviceCount(&count), "list the GPUs");
    if (index < 0 || index >= count)
        throw std::runtime_error(fmt::format("there is no GPU {}: this machine has {}", index, count));
    return std::make_unique<CudaDevice>(index);
}

}  // namespace warp264::compute
