// The transforms: a column's values as the coordinates that a search runs on.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernels.hpp"
#include "orbitmi/column.hpp"
#include "orbitmi/tree.hpp"

namespace orbitmi {

template <class T>
struct Coordinate {
  const Column* column;
  Buffer<T> transformed;  // empty when `value` points into the column
  const T* value;

  Axis<T> axis() const { return {value, column->order()}; }
};

Coordinate<std::int32_t> rank_scores(const Column& column);

// The normal quantiles of the rank scores, times kNormalUnit.
inline constexpr double kNormalUnit = kernels::kScoreLimit / 6.2;
Coordinate<std::int32_t> normal_scores(const Column& column, const Context& context);

// For a probability at least 2^-31 from 0 and 1, to within 2e-5.
double normal_quantile(double probability);

// Writes the normal quantile of each mid-rank's share of the rows, with `spare` rows imagined at
// the two ends. Missing rows are left as they are. T is float or double.
template <class T>
void write_mid_scores(const Column& column, double spare, T* scores, const Context& context);

// With `break_ties`, the values of a column with ties move by a millionth of the gap to the next
// value, which is independent of units.
Coordinate<double> real_values(const Column& column, bool standardize, bool break_ties,
                               const Context& context);

// A power of two that brings [low, high] within [-1, 1], so that sums of squares cannot overflow.
double unit_scale(double low, double high);

template <class T>
std::vector<Axis<T>> axes_of(const std::vector<Coordinate<T>>& coordinates) {
  std::vector<Axis<T>> axes;
  axes.reserve(coordinates.size());
  for (const Coordinate<T>& coordinate : coordinates) axes.push_back(coordinate.axis());
  return axes;
}

}  // namespace orbitmi
