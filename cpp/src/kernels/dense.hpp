// Arithmetic on columns of floats. Sums run in kDenseLanes lanes whatever the width of a register,
// so every instruction level rounds alike.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

using Singles = float __attribute__((vector_size(kVectorBytes)));
inline constexpr std::size_t kSingles = kVectorBytes / sizeof(float);
inline constexpr std::size_t kParts = kDenseLanes / kSingles;

ORBITMI_INLINE Singles load_singles(const float* from) {
  Singles lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

// Adds lane i to lane i + 8, then i + 4, and so on.
ORBITMI_INLINE float lane_total(const Singles (&parts)[kParts]) {
  using Four = float __attribute__((vector_size(16)));
  Four quarter[4];
  __builtin_memcpy(quarter, parts, sizeof quarter);
  const Four sum = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

template <std::size_t A, std::size_t B>
ORBITMI_INLINE void cross_tile(const float* const* a, const float* const* b, Span span, double* out,
                               std::size_t stride) {
  Singles sums[A][B][kParts] = {};
  for (std::size_t row = span.begin; row < span.end; row += kDenseLanes) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kParts; ++part) {
      const std::size_t at = row + part * kSingles;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < A; ++i) {
#pragma GCC unroll 4
        for (std::size_t j = 0; j < B; ++j) {
          sums[i][j][part] += load_singles(a[i] + at) * load_singles(b[j] + at);
        }
      }
    }
  }
  for (std::size_t i = 0; i < A; ++i) {
    for (std::size_t j = 0; j < B; ++j) out[i * stride + j] += lane_total(sums[i][j]);
  }
}

template <std::size_t A>
ORBITMI_INLINE void cross_strip(const float* const* a, const float* const* b, std::size_t count,
                                Span span, double* out, std::size_t stride) {
  constexpr std::size_t kTile = kParts == 1 ? 4 : 2;
  std::size_t j = 0;
  for (; j + kTile <= count; j += kTile) cross_tile<A, kTile>(a, b + j, span, out + j, stride);
  for (; j < count; ++j) cross_tile<A, 1>(a, b + j, span, out + j, stride);
}

inline void add_cross(const float* const* a, std::size_t a_count, const float* const* b,
                      std::size_t b_count, Span span, double* out) {
  constexpr std::size_t kTile =
      kParts == 2 ? 3 : 4 / kParts;  // as many sums as there are registers for
  const auto wanted = [&](std::size_t end) { return a == b && end < b_count ? end : b_count; };
  std::size_t i = 0;
  for (; i + kTile <= a_count; i += kTile) {
    cross_strip<kTile>(a + i, b, wanted(i + kTile), span, out + i * b_count, b_count);
  }
  for (; i < a_count; ++i)
    cross_strip<1>(a + i, b, wanted(i + 1), span, out + i * b_count, b_count);
}

inline void add_multiple(const float* column, float factor, std::size_t size, float* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] += factor * column[i];
}

inline void write_curve(const Curve& curve, const float* const* axes, std::size_t size,
                        float* __restrict out) {
  const auto over_axis = [&](int axis, const auto& update) {
    const float* value = axes[axis];
    const float centre = curve.centre[axis];
    const float scale = curve.scale[axis];
    for (std::size_t i = 0; i < size; ++i) out[i] = update(out[i], (value[i] - centre) * scale);
  };
  const auto multiply = [&](const auto& factor) {
    over_axis(0, [&](float, float t) { return factor(t); });
    for (int axis = 1; axis < curve.axes; ++axis) {
      over_axis(axis, [&](float product, float t) { return product * factor(t); });
    }
  };
  if (curve.shape == Shape::product) return multiply([](float t) { return t; });
  if (curve.shape == Shape::step) {
    return multiply([](float t) { return t / __builtin_sqrtf(1 + t * t); });
  }
  over_axis(0, [](float, float t) { return 1 + t * t; });
  for (int axis = 1; axis < curve.axes; ++axis) {
    over_axis(axis, [](float sum, float t) { return sum + t * t; });
  }
  if (curve.shape == Shape::cone) {
    for (std::size_t i = 0; i < size; ++i) out[i] = __builtin_sqrtf(out[i]) - 1;
  } else {
    for (std::size_t i = 0; i < size; ++i) out[i] = 1 / (out[i] * out[i]);
  }
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
