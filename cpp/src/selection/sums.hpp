// Histograms of slopes, which the scans, the additive terms and the trees all start from.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "orbitmi/selection.hpp"

namespace orbitmi::selection {

// Calls work(width), with a compile-time constant in the usual case of one output.
template <class Work>
auto with_width(std::size_t width, const Work& work) {
  return width == 1 ? work(std::integral_constant<std::size_t, 1>()) : work(width);
}

// Adds one row's gradients and curvatures to a bin's.
template <class Width>
void add_slopes(float* __restrict bin, const float* __restrict row, Width width) {
  for (std::size_t i = 0; i < 2 * width; ++i) bin[i] += row[i];
}

// For each of `bins`, the sums of the slopes of the rows for which bin_of(row) names it.
template <class BinOf>
std::vector<float> sum_by(Slopes slopes, std::size_t bins, const BinOf& bin_of) {
  std::vector<float> sums(bins * 2 * slopes.width);
  with_width(slopes.width, [&](auto width) {
    const std::size_t rows = slopes.values.size() / (2 * width);
    float* const out = sums.data();
    const float* const in = slopes.values.data();
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row)
      add_slopes(out + bin_of(row) * 2 * width, in + row * 2 * width, width);
  });
  return sums;
}

// The sum of term(i) for i below `size`, in eight lanes so that the compiler may use vectors.
template <class Term>
double lane_sum(std::size_t size, const Term& term) {
  constexpr std::size_t kLanes = 8;
  float lanes[kLanes] = {};
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes)
    for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(i + lane);
  double sum = 0;
  for (; i < size; ++i) sum += term(i);
  for (const float lane : lanes) sum += lane;
  return sum;
}

inline void check_rows(const BinnedColumns& columns, std::size_t rows) {
  for (const Binned* column : columns)
    if (column->code.size() != rows) throw std::invalid_argument("a column has another length");
}

}  // namespace orbitmi::selection
