// How warps of one launch talk to each other and to the host. A GPU's L1 caches are not coherent, so what another warp
// wrote is read either with `poll`, or after a `take_over`, which empties the cache.
#pragma once
#include <array>
#include <cstdint>

#include "compute/warp.hpp"

#ifdef __CUDACC__
#include <cuda_awbarrier_primitives.h>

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
using HostAtomic = cuda::atomic_ref<T, cuda::thread_scope_system>;
template <class T>
using TeamAtomic = cuda::atomic_ref<T, cuda::thread_scope_block>;

// Accesses that go to the L2 cache need no fence to see what was released before the value that led to them.
inline constexpr auto plain_order = cuda::memory_order_relaxed;
inline constexpr auto acquire_order = cuda::memory_order_acquire;
inline constexpr auto release_order = cuda::memory_order_release;

// Keeps some warps of a team near each other in the code, so that one fetch of it serves them all. It lives in shared
// memory, and orders nothing.
class Convoy {
public:
    // By one lane, before a `team_sync`.
    WARP_FN void form(int warps) { __mbarrier_init(&state_, warps); }
    WARP_FN void disband() { __mbarrier_inval(&state_); }

    // Waits until each other member has called this as well, from wherever, or has left.
    WARP_FN void close_up() {
        const __mbarrier_token_t arrival = once_for_all([&] { return __mbarrier_arrive(&state_); });
        // The compiler trusts the lanes to be together after a wait only if they leave it by a vote.
#if __CUDA_ARCH__ >= 900
        while (!__all_sync(all_lanes, __mbarrier_try_wait(&state_, arrival, 100'000))) continue;
#else
        while (!__all_sync(all_lanes, __mbarrier_test_wait(&state_, arrival))) __nanosleep(100);
#endif
    }
    WARP_FN void leave() {
        once([&] { __mbarrier_arrive_and_drop(&state_); });
    }

private:
    __mbarrier_t state_;
};

// Whoever sees a later store of this warp's sees all that it wrote or acquired before.
WARP_FN void publish() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.release.gpu;" ::: "memory");  // This one leaves the L1 cache as it is.
#else
    __threadfence();
#endif
}

// Calls attempt(lane) until it has succeeded for each lane. Other warps must be about to let it.
template <class Attempt>
WARP_FN void insist(Attempt attempt) {
    for (bool is_done = false; !__all_sync(all_lanes, is_done = is_done || attempt(this_lane()));) continue;
}

// For a word in a team's shared memory. An exchange, since compute-sanitizer takes an atomic store for a plain one.
WARP_FN void release_to_team(uint64_t& word, uint64_t value) {
    __threadfence_block();
    atomicExch(reinterpret_cast<unsigned long long*>(&word), value);
}

// In a wait for another warp of the team.
WARP_FN void relax() { __nanosleep(100); }

// After so many rounds without work.
WARP_FN void idle(int rounds) { __nanosleep(1000 * std::min(rounds, 4)); }

#else

template <class T>
using Atomic = std::atomic_ref<T>;
template <class T>
using HostAtomic = std::atomic_ref<T>;
template <class T>
using TeamAtomic = std::atomic_ref<T>;

inline constexpr auto plain_order = std::memory_order_seq_cst;
inline constexpr auto acquire_order = std::memory_order_seq_cst;
inline constexpr auto release_order = std::memory_order_seq_cst;

struct Convoy {
    void form(int /*warps*/) {}
    void disband() {}
    void close_up() {}
    void leave() {}
};

inline void publish() {}
inline void release_to_team(uint64_t& word, uint64_t value) { std::atomic_ref(word).store(value); }

inline void relax() { std::this_thread::yield(); }

template <class Attempt>
WARP_FN void insist(Attempt attempt) {
    each([&](Lane lane) {
        while (!attempt(lane)) relax();
    });
}

inline void idle(int rounds) {
    if (rounds % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

#endif

template <class T>
WARP_FN T poll(const T& word) {
    return Atomic<T>(const_cast<T&>(word)).load(plain_order);
}

template <class T>
WARP_FN void store(T& word, T value) {
    Atomic<T>(word).store(value, plain_order);
}

template <class T>
WARP_FN void release(T& word, T value) {
    Atomic<T>(word).store(value, release_order);
}

template <class T>
WARP_FN T fetch_add(T& counter, T amount) {
    return Atomic<T>(counter).fetch_add(amount, plain_order);
}

// Replaces `expected` by `value`, unless the word has changed.
template <class T>
WARP_FN bool claim(T& word, T expected, T value) {
    return Atomic<T>(word).compare_exchange_strong(expected, value, plain_order, plain_order);
}

// Empties a word, and acquires.
template <class T>
WARP_FN T take_over(T& word) {
    return Atomic<T>(word).exchange(0, acquire_order);
}

// For words in a team's shared memory.
template <class T>
WARP_FN T poll_team(const T& word) {
    return TeamAtomic<T>(const_cast<T&>(word)).load(acquire_order);
}

template <class T>
WARP_FN void add_in_team(T& counter, T amount) {
    TeamAtomic<T>(counter).fetch_add(amount, plain_order);
}

// For words in mapped memory.
template <class T>
WARP_FN T poll_host(const T& word) {
    return HostAtomic<T>(const_cast<T&>(word)).load(plain_order);
}

template <class T>
WARP_FN void store_to_host(T& word, T value) {
    HostAtomic<T>(word).store(value, plain_order);
}

template <class T>
WARP_FN void release_to_host(T& word, T value) {
    HostAtomic<T>(word).store(value, release_order);
}

// These take an object word by word. `poll_all` is for one lane.
template <class T>
WARP_FN T poll_all(const T& object) {
    std::array<uint32_t, sizeof(T) / 4> words;
    WARP_UNROLLED
    for (size_t i = 0; i < words.size(); ++i) words[i] = poll(reinterpret_cast<const uint32_t*>(&object)[i]);
    return std::bit_cast<T>(words);
}

template <class T>
WARP_FN void store_all(T& to, const T& from) {
    for_each(sizeof(T) / 4,
             [&](int i) { store(reinterpret_cast<uint32_t*>(&to)[i], reinterpret_cast<const uint32_t*>(&from)[i]); });
}

template <class T>
WARP_FN void copy_from_host(T& to, const T& from) {
    for_each(sizeof(T) / 8, [&](int i) {
        reinterpret_cast<uint64_t*>(&to)[i] = poll_host(reinterpret_cast<const uint64_t*>(&from)[i]);
    });
}

}  // namespace warp264::warp
