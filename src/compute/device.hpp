// A place where kernels run: one CUDA GPU, or this machine's CPU threads.
#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace warp264::compute {

enum class Memory {
    device,  // For kernels. The host reaches it through Stream::copy.
    mapped,  // Host memory that kernels reach too, slowly: for small inputs and results, and for fast copies.
};

// Which stream's blocks get the next free place on a GPU. Long kernels that nothing waits for at once should be low.
enum class Priority { low, high };

// An ordered queue of work. On the CPU, work is done by the time the call that queues it returns.
// One thread at a time may use a stream. Failures throw std::runtime_error.
class Stream {
public:
    virtual ~Stream() = default;

    // Copies in any direction. Ordinary host memory may be reused as a source once the call returns.
    virtual void copy(void* to, const void* from, size_t bytes) = 0;
    virtual void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                           size_t rows) = 0;
    virtual void clear(void* memory, size_t bytes) = 0;

    // Makes this stream's later work wait for all that `other` has queued so far.
    virtual void follow(const Stream& other) = 0;

    // Blocks until all queued work is done.
    virtual void wait() = 0;

    // The cudaStream_t, or null on the CPU. Makes the stream's GPU the calling thread's current one.
    [[nodiscard]] virtual void* cuda_stream() const = 0;
};

// Safe to share between threads. It must outlive its streams and memory.
class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual std::string id() const = 0;    // "cpu" or "cuda:N"
    [[nodiscard]] virtual std::string name() const = 0;  // for people: "NVIDIA H100 80GB HBM3"

    // The GPU's multiprocessors, or the CPU's threads.
    [[nodiscard]] virtual int processors() const = 0;

    // Bytes that could be allocated now. The CPU gives SIZE_MAX.
    [[nodiscard]] virtual size_t free_memory() const = 0;

    // The primary CUcontext, for libraries that work on the same GPU, or null on the CPU.
    [[nodiscard]] virtual void* cuda_context() const = 0;
    [[nodiscard]] bool is_cuda() const { return cuda_context() != nullptr; }

    // The same device, for work that other users of it join and that may outlive this object. Null if that cannot be.
    [[nodiscard]] virtual std::unique_ptr<Device> share() const { return nullptr; }

    [[nodiscard]] virtual std::unique_ptr<Stream> make_stream(Priority priority = Priority::high) = 0;

    // Uninitialised and aligned to 256 bytes. Buffer<T> is the owning form.
    [[nodiscard]] virtual void* allocate(size_t bytes, Memory memory) = 0;
    virtual void release(void* pointer, Memory memory) noexcept = 0;

    // Changes with each allocation that a kernel which already runs may not know of.
    [[nodiscard]] virtual uint64_t memory_epoch() const { return 0; }
};

// With 0 threads, uses as many as the process may run on.
std::unique_ptr<Device> open_cpu(int threads = 0);

// Throws std::runtime_error with the reason (no driver, no such GPU, too old, a build without CUDA).
std::unique_ptr<Device> open_cuda(int index);

}  // namespace warp264::compute
