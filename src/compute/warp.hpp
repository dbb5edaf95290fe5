// One source for a GPU warp and for the CPU, where a warp is a loop over 32 lanes.
//
// Code outside `each` and `map` is uniform: all lanes run it alike, and it writes memory only through `once`.
// A step of `each` writes only its own lane's values and places, and reads nothing that another lane writes in the
// same step. A step of `map` writes nothing. Neither may change a uniform variable.
#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>

#ifdef __CUDACC__
#define WARP_FN __device__ __forceinline__
#define WARP_LARGE WARP_FN  // A call would cost the proof that the lanes are together, and the uniform registers.
#define WARP_TABLE static __device__ constexpr
#define WARP_ROLLED _Pragma("unroll 1")
#define WARP_UNROLLED _Pragma("unroll")
#else
#define WARP_FN [[gnu::always_inline]] inline
#define WARP_LARGE inline
#define WARP_TABLE inline constexpr
#define WARP_ROLLED
#define WARP_UNROLLED _Pragma("GCC unroll 16")
#endif

namespace warp264::warp {

inline constexpr int width = 32;

// Tells the compiler of a pointer that it is not to shared or local memory.
template <class T>
constexpr T* in_device_memory(T* address) {
#ifdef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) {
        size_t place;  // With __cvta_generic_to_global, the two conversions would cancel.
        asm("cvta.to.global.u64 %0, %1;" : "=l"(place) : "l"(address));
        return static_cast<T*>(__cvta_global_to_generic(place));
    }
#endif
    return address;
}

// Such a pointer, for structs that a kernel copies to shared memory.
template <class T>
struct DevicePointer {
    T* address;

    DevicePointer() = default;
    constexpr DevicePointer(T* address) : address(address) {}            // NOLINT(google-explicit-constructor)
    constexpr operator T*() const { return in_device_memory(address); }  // NOLINT(google-explicit-constructor)
    constexpr T* operator->() const { return *this; }
};

// Its own type, so that reading another lane's register, as in values[lane ^ 1], cannot compile.
enum Lane : int {};

#ifdef __CUDACC__

inline constexpr uint32_t all_lanes = ~0U;

// Loads that no branch separates are under way together, which can be worth a needless one.
inline constexpr bool avoids_branches = true;

inline constexpr bool has_teams = true;  // of more than one warp

// One value per lane: a register on the GPU, an array on the CPU.
template <class T>
struct Lanes {
    T value{};
    WARP_FN T& operator[](Lane) { return value; }
    WARP_FN const T& operator[](Lane) const { return value; }
};

// Volatile, lest all that follows from it be computed before a resident kernel's loop, and spilled.
WARP_FN Lane this_lane() {
    uint32_t lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    __builtin_assume(lane < width);
    return Lane(lane);
}

template <class Step>
WARP_FN void each(Step step) {
    __syncwarp();
    step(this_lane());
    __syncwarp();
}

template <class Step>
WARP_FN auto map(Step step) {
    return Lanes<decltype(step(Lane{}))>{step(this_lane())};
}

// Bit n is the answer of lane n.
template <class Test>
WARP_FN uint32_t ballot(Test test) {
    return __ballot_sync(all_lanes, test(this_lane()));
}

WARP_FN int sum(const Lanes<int>& lanes) { return __reduce_add_sync(all_lanes, lanes.value); }
WARP_FN int min(const Lanes<int>& lanes) { return __reduce_min_sync(all_lanes, lanes.value); }

// Each lane receives a bit for each lane that has its value. Values must fit in 9 bits.
WARP_FN Lanes<uint32_t> equal_lanes(const Lanes<int>& lanes) { return {__match_any_sync(all_lanes, lanes.value)}; }

template <class T>
WARP_FN T broadcast(const Lanes<T>& lanes, int from) {
    if constexpr (sizeof(T) == sizeof(uint64_t))
        return __shfl_sync(all_lanes, lanes.value, from);
    else
        return __builtin_bit_cast(T, __shfl_sync(all_lanes, __builtin_bit_cast(int, lanes.value), from));
}

// Each lane receives the value of lane from(lane).
template <class T, class From>
WARP_FN Lanes<T> shuffle(const Lanes<T>& lanes, From from) {
    return {broadcast(lanes, from(this_lane()))};
}

// Waits for all warps of the team, or for its first `warps`. They come here by different ways, so it is not the aligned
// __syncthreads.
WARP_FN void team_sync() { __barrier_sync(0); }
WARP_FN void team_sync(int warps) { __barrier_sync_count(1, warps * width); }
WARP_FN int team_size() { return blockDim.x / width; }

// The multiprocessor's number, of which only eight bits are kept.
WARP_FN int processor() {
    int number;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
    return number & 255;
}

WARP_FN int bit_width(uint32_t bits) { return 32 - __clz(bits); }
WARP_FN int bit_width(uint64_t bits) { return 64 - __clzll(bits); }
WARP_FN int lowest_bit(uint32_t bits) { return __ffs(bits) - 1; }
WARP_FN int count_bits(uint32_t bits) { return __popc(bits); }

#else

inline constexpr bool avoids_branches = false;
inline constexpr bool has_teams = false;

template <class T>
struct Lanes {
    T value[width];
    T& operator[](Lane lane) { return value[lane]; }
    const T& operator[](Lane lane) const { return value[lane]; }
};

template <class Step>
WARP_FN void each(Step step) {
#ifdef WARP264_REVERSE_LANES  // Exposes steps that depend on the order of lanes, which a GPU does not keep.
    for (int lane = width - 1; lane >= 0; --lane) step(Lane(lane));
#else
    for (int lane = 0; lane < width; ++lane) step(Lane(lane));
#endif
}

template <class Step>
WARP_FN auto map(Step step) {
    Lanes<decltype(step(Lane{}))> lanes;
    for (int lane = 0; lane < width; ++lane) lanes.value[lane] = step(Lane(lane));
    return lanes;
}

template <class Test>
WARP_FN uint32_t ballot(Test test) {
    uint32_t bits = 0;
    for (int lane = 0; lane < width; ++lane) bits |= uint32_t(bool(test(Lane(lane)))) << lane;
    return bits;
}

WARP_FN int sum(const Lanes<int>& lanes) {
    int total = 0;
    for (const int value : lanes.value) total += value;
    return total;
}

WARP_FN int min(const Lanes<int>& lanes) {
    int least = lanes.value[0];
    for (const int value : lanes.value) least = std::min(least, value);
    return least;
}

WARP_FN Lanes<uint32_t> equal_lanes(const Lanes<int>& lanes) {
    uint32_t by_value[512];
    for (const int value : lanes.value) by_value[value] = 0;
    for (int lane = 0; lane < width; ++lane) by_value[lanes.value[lane]] |= 1U << lane;
    return map([&](Lane lane) { return by_value[lanes[lane]]; });
}

template <class T>
WARP_FN T broadcast(const Lanes<T>& lanes, int from) {
    return lanes.value[from];
}

template <class T, class From>
WARP_FN Lanes<T> shuffle(const Lanes<T>& lanes, From from) {
    Lanes<T> result;
#pragma GCC unroll 32
    for (int lane = 0; lane < width; ++lane) result.value[lane] = lanes.value[from(Lane(lane))];
    return result;
}

WARP_FN void team_sync() {}
WARP_FN void team_sync(int /*warps*/) {}
WARP_FN int team_size() { return 1; }
WARP_FN int processor() { return 0; }

WARP_FN int bit_width(uint32_t bits) { return static_cast<int>(std::bit_width(bits)); }
WARP_FN int bit_width(uint64_t bits) { return static_cast<int>(std::bit_width(bits)); }
WARP_FN int lowest_bit(uint32_t bits) { return std::countr_zero(bits); }
WARP_FN int count_bits(uint32_t bits) { return std::popcount(bits); }

#endif

template <class Step>
WARP_FN void once(Step step) {
#ifdef __CUDACC__
    each([&](Lane lane) {
        if (lane == 0) step();
    });
#else
    step();
#endif
}

// Runs `step` once and gives every lane its result, of 32 or 64 bits.
template <class Step>
WARP_FN auto once_for_all(Step step) {
#ifdef __CUDACC__
    Lanes<decltype(step())> result{};
    once([&] { result.value = step(); });
    return broadcast(result, 0);
#else
    return step();
#endif
}

// Calls step(index) for each index below `count`, 32 at a time, under the rules of `each`.
template <class Step>
WARP_FN void for_each(int count, Step step) {
#ifdef __CUDACC__
    each([&](Lane lane) {
        for (int index = lane; index < count; index += width) step(index);
    });
#elif defined(WARP264_REVERSE_LANES)
    for (int index = count - 1; index >= 0; --index) step(index);
#else
    for (int index = 0; index < count; ++index) step(index);
#endif
}

// Each lane receives the sum over its aligned group of `size` lanes.
template <int size, class T>
WARP_FN Lanes<T> group_sum(Lanes<T> lanes) {
#ifdef __CUDACC__
    WARP_UNROLLED
    for (int span = 1; span < size; span *= 2) lanes.value += __shfl_xor_sync(all_lanes, lanes.value, span);
#else
    for (int first = 0; first < width; first += size) {
        T total = 0;
        for (int i = 0; i < size; ++i) total += lanes.value[first + i];
        for (int i = 0; i < size; ++i) lanes.value[first + i] = total;
    }
#endif
    return lanes;
}

// Lane n of each aligned group of `size` lanes receives values[n], combined over the group's lanes.
// That takes size - 1 shuffles, where combining each value by itself would take size * log2(size).
template <int size, class Combine>
WARP_FN Lanes<int> combine_each(Lanes<int> (&values)[size], Combine combine) {
#ifdef __CUDACC__
    WARP_UNROLLED
    for (int span = size / 2; span > 0; span /= 2) {
        const bool upper = (this_lane() & span) != 0;
        WARP_UNROLLED
        for (int i = 0; i < span; ++i) {
            const int low = values[i].value, high = values[i + span].value;
            values[i].value = combine(upper ? high : low, __shfl_xor_sync(all_lanes, upper ? low : high, span));
        }
    }
    return values[0];
#else
    return map([&](Lane lane) {
        const int* group = &values[lane % size].value[lane & -size];
        int result = group[0];
        for (int i = 1; i < size; ++i) result = combine(result, group[i]);
        return result;
    });
#endif
}

// Each lane receives the sum of its own value and those of the lanes before it.
WARP_FN Lanes<int> running_sums(Lanes<int> lanes) {
    for (int span = 1; span < width; span *= 2) {
        const auto earlier = shuffle(lanes, [&](Lane lane) { return std::max(lane - span, 0); });
        lanes = map([&](Lane lane) { return lanes[lane] + (lane >= span ? earlier[lane] : 0); });
    }
    return lanes;
}

// The lane with the least value, the first among equals. Values must fit in 27 bits.
WARP_FN int lane_of_min(const Lanes<int>& lanes) {
    return min(map([&](Lane lane) { return lanes[lane] * width + lane; })) & (width - 1);
}

// An object on its way from one place to another. Its size and alignment are multiples of four. All of several
// fetches can be under way before the first `put` waits for its own.
#ifdef __CUDACC__

template <class T>
struct Fetched {
    static_assert(alignof(T) % 4 == 0);
    using Word = std::conditional_t<alignof(T) % 16 == 0, uint4, uint32_t>;
    static constexpr int count = sizeof(T) / sizeof(Word);
    static constexpr int turns = (count + width - 1) / width;
    Word words[turns];
};

// Spare lanes load the last word too: a register that only some lanes set would stay reserved in the whole kernel.
template <class T>
WARP_FN Fetched<T> fetch(const T& from) {
    Fetched<T> fetched;
    WARP_UNROLLED
    for (int turn = 0; turn < fetched.turns; ++turn)
        fetched.words[turn] = reinterpret_cast<const typename Fetched<T>::Word*>(
            &from)[std::min(turn * width + this_lane(), fetched.count - 1)];
    return fetched;
}

template <class T>
WARP_FN void put(T& to, const Fetched<T>& fetched) {
    each([&](Lane lane) {
        WARP_UNROLLED
        for (int turn = 0; turn < fetched.turns; ++turn)
            if (turn * width + lane < fetched.count)
                reinterpret_cast<typename Fetched<T>::Word*>(&to)[turn * width + lane] = fetched.words[turn];
    });
}

template <class T>
WARP_FN void copy(T& to, const T& from) {
    put(to, fetch(from));
}

#else

template <class T>
WARP_FN T fetch(const T& from) {
    return from;
}

template <class T>
WARP_FN void put(T& to, const T& fetched) {
    to = fetched;
}

template <class T>
WARP_FN void copy(T& to, const T& from) {
    to = from;
}

#endif

}  // namespace warp264::warp
