// The vector type of this instruction level, with one query in each lane.
#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ORBITMI_INLINE inline __attribute__((always_inline))

namespace orbitmi::kernels::ORBITMI_LEVEL {

inline constexpr int kVectorBytes = ORBITMI_VECTOR_BYTES;

using Ints = std::int32_t __attribute__((vector_size(kVectorBytes)));
using Unsigned = std::uint32_t __attribute__((vector_size(kVectorBytes)));
using Reals = double __attribute__((vector_size(kVectorBytes)));
using Longs = decltype(Reals{} < Reals{});

template <class T>
struct Lanes;

template <>
struct Lanes<std::int32_t> {
  using Vector = Ints;
  using Mask = Ints;  // all bits set in a lane where a comparison holds
  static constexpr int kWidth = kVectorBytes / 4;
  static constexpr std::int32_t kFar = INT32_MAX;
};

template <>
struct Lanes<double> {
  using Vector = Reals;
  using Mask = Longs;
  static constexpr int kWidth = kVectorBytes / 8;
  static constexpr double kFar = __builtin_huge_val();
};

template <class T>
using Vector = typename Lanes<T>::Vector;
template <class T>
using Mask = typename Lanes<T>::Mask;

template <class T>
ORBITMI_INLINE Vector<T> load(const T* from) {
  Vector<T> lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class T>
ORBITMI_INLINE void store(T* to, Vector<T> lanes) {
  __builtin_memcpy(to, &lanes, sizeof lanes);
}

template <class T>
ORBITMI_INLINE Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

template <class V>
ORBITMI_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
ORBITMI_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

ORBITMI_INLINE Ints abs(Ints a) { return a < 0 ? -a : a; }
ORBITMI_INLINE Reals abs(Reals a) { return (Reals)((Longs)a & INT64_MAX); }

// GCC turns the generic min and max of doubles into a comparison and a blend.
#if defined(__AVX2__) && ORBITMI_VECTOR_BYTES == 32
ORBITMI_INLINE Reals min(Reals a, Reals b) { return _mm256_min_pd(a, b); }
ORBITMI_INLINE Reals max(Reals a, Reals b) { return _mm256_max_pd(a, b); }
#elif defined(__SSE2__) && ORBITMI_VECTOR_BYTES == 16
ORBITMI_INLINE Reals min(Reals a, Reals b) { return _mm_min_pd(a, b); }
ORBITMI_INLINE Reals max(Reals a, Reals b) { return _mm_max_pd(a, b); }
#endif

// Bit i is set if lane i of the mask is.
template <class M>
ORBITMI_INLINE unsigned bits(M mask) {
  [[maybe_unused]] constexpr bool narrow = sizeof(mask[0]) == 4;
#if defined(__AVX512DQ__) && ORBITMI_VECTOR_BYTES == 64
  return narrow ? _mm512_movepi32_mask((__m512i)mask) : _mm512_movepi64_mask((__m512i)mask);
#elif defined(__AVX2__) && ORBITMI_VECTOR_BYTES == 32
  return narrow ? _mm256_movemask_ps((__m256)mask) : _mm256_movemask_pd((__m256d)mask);
#elif defined(__SSE2__) && ORBITMI_VECTOR_BYTES == 16
  return narrow ? _mm_movemask_ps((__m128)mask) : _mm_movemask_pd((__m128d)mask);
#else
  unsigned set = 0;
  for (unsigned lane = 0; lane < sizeof mask / sizeof mask[0]; ++lane) {
    set |= static_cast<unsigned>(mask[lane] & 1) << lane;
  }
  return set;
#endif
}

template <class M>
ORBITMI_INLINE bool any(M mask) {
#if defined(__aarch64__) && ORBITMI_VECTOR_BYTES == 16
  return vmaxvq_u32((uint32x4_t)mask) != 0;
#else
  return bits(mask) != 0;
#endif
}

// The least lane's value in every lane.
ORBITMI_INLINE Ints least(Ints lanes) {
#pragma GCC unroll 4
  for (int gap = Lanes<std::int32_t>::kWidth / 2; gap > 0; gap /= 2) {
    Ints other;
#pragma GCC unroll 16
    for (int lane = 0; lane < Lanes<std::int32_t>::kWidth; ++lane) other[lane] = lanes[lane ^ gap];
    lanes = min(lanes, other);
  }
  return lanes;
}

// An integer as a type, to hand a size that is known at compile time to a lambda.
template <int N>
struct Fixed {
  static constexpr int kValue = N;
};

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
