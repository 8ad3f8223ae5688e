// The sums behind a correlation. They run in kMomentLanes lanes whatever the width of a register,
// so every instruction level rounds alike.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

ORBITMI_INLINE Reals load_reals(const double* from) { return load(from); }

ORBITMI_INLINE Reals load_reals(const std::int32_t* from) {
  std::int32_t half __attribute__((vector_size(kVectorBytes / 2)));
  __builtin_memcpy(&half, from, sizeof half);
  return __builtin_convertvector(half, Reals);
}

template <class T>
Moments moments(const Clipped<T> x, const Clipped<T> y, std::size_t size) {
  constexpr std::size_t kMomentLanes = 8;
  constexpr std::size_t kWidth = Lanes<double>::kWidth;
  const auto add = [](auto* sums, auto u, auto v) __attribute__((always_inline)) {
    sums[0] += u;
    sums[1] += v;
    sums[2] += u * u;
    sums[3] += v * v;
    sums[4] += u * v;
  };
  const auto lanes_of = [](const Clipped<T>& of, std::size_t i) __attribute__((always_inline)) {
    const Reals value = max(load_reals(of.values + i), broadcast(of.low));
    return min(value, broadcast(of.high)) * of.scale - of.origin;
  };
  const auto one_of = [](const Clipped<T>& of, std::size_t i) {
    return min(max<double>(of.values[i], of.low), of.high) * of.scale - of.origin;
  };

  double total[5] = {};
  const std::size_t whole = size - size % kMomentLanes;
  for (std::size_t part = 0; whole > 0 && part < kMomentLanes; part += kWidth) {
    Reals sums[5] = {};
    for (std::size_t i = part; i < whole; i += kMomentLanes)
      add(sums, lanes_of(x, i), lanes_of(y, i));
    for (std::size_t lane = 0; lane < kWidth; ++lane) {
      for (int sum = 0; sum < 5; ++sum) total[sum] += sums[sum][lane];
    }
  }
  for (std::size_t i = whole; i < size; ++i) add(total, one_of(x, i), one_of(y, i));
  return {total[0], total[1], total[2], total[3], total[4]};
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
