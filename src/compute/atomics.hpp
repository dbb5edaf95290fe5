// How warps of one launch talk to each other. A GPU's L1 caches are not coherent, so what another warp wrote is read
// either with `load_fresh`, or after an `acquire`, which empties the cache.
#pragma once
#include <cstdint>

#include "compute/warp.hpp"

#ifdef __CUDACC__
#include <cuda/atomic>
#else
#include <atomic>
#include <chrono>
#include <thread>
#endif

namespace warp264::warp {

#ifdef __CUDACC__

template <class T>
using Atomic = cuda::atomic_ref<T, cuda::thread_scope_device>;

template <class T>
WARP_FN T fetch_add(T& counter, T amount) {
    return Atomic<T>(counter).fetch_add(amount, cuda::memory_order_relaxed);
}

// Orders later `load_fresh` calls only.
template <class T>
WARP_FN T poll(T& counter) {
    return Atomic<T>(counter).load(cuda::memory_order_relaxed);
}

template <class T>
WARP_FN T acquire(T& counter) {
    return Atomic<T>(counter).load(cuda::memory_order_acquire);
}

template <class T>
WARP_FN void release(T& counter, T value) {
    Atomic<T>(counter).store(value, cuda::memory_order_release);
}

// Replaces `expected` by `value` and acquires, unless the word has changed.
template <class T>
WARP_FN bool claim(T& word, T expected, T value) {
    return Atomic<T>(word).compare_exchange_strong(expected, value, cuda::memory_order_acquire,
                                                   cuda::memory_order_relaxed);
}

// For a flag in mapped memory.
template <class T>
WARP_FN void release_to_host(T& flag, T value) {
    __threadfence_system();
    cuda::atomic_ref<T, cuda::thread_scope_system>(flag).store(value, cuda::memory_order_relaxed);
}

WARP_FN uint32_t load_fresh(const uint32_t& word) { return poll(const_cast<uint32_t&>(word)); }

WARP_FN void pause() { __nanosleep(8000); }

#else

template <class T>
WARP_FN T fetch_add(T& counter, T amount) {
    return std::atomic_ref(counter).fetch_add(amount);
}

template <class T>
WARP_FN T acquire(T& counter) {
    return std::atomic_ref(counter).load(std::memory_order_acquire);
}

template <class T>
WARP_FN T poll(T& counter) {
    return acquire(counter);
}

template <class T>
WARP_FN void release(T& counter, T value) {
    std::atomic_ref(counter).store(value, std::memory_order_release);
}

template <class T>
WARP_FN bool claim(T& word, T expected, T value) {
    return std::atomic_ref(word).compare_exchange_strong(expected, value);
}

template <class T>
WARP_FN void release_to_host(T& flag, T value) {
    release(flag, value);
}

WARP_FN uint32_t load_fresh(const uint32_t& word) { return word; }

inline void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

#endif

// Like `copy`, from memory that another warp wrote.
template <class T>
WARP_FN void copy_fresh(T& to, const T& from) {
#ifdef __CUDACC__
    for_each(sizeof(T) / 4, [&](int i) {
        reinterpret_cast<uint32_t*>(&to)[i] = load_fresh(reinterpret_cast<const uint32_t*>(&from)[i]);
    });
#else
    to = from;
#endif
}

}  // namespace warp264::warp
