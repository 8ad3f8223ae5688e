// What makes nanoflann search by Chebyshev distance, exactly.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <nanoflann.hpp>

namespace orbitmi::test {

// In nanoflann's terms, both the data set and the metric.
struct Chebyshev {
  using ElementType = double;
  using DistanceType = double;

  const double* values;  // [row][axis]
  std::size_t rows;
  std::size_t dims;

  const double* point(std::size_t row) const { return values + row * dims; }

  std::size_t kdtree_get_point_count() const { return rows; }
  double kdtree_get_pt(std::size_t row, std::size_t axis) const { return point(row)[axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }

  double evalMetric(const double* query, std::size_t row, std::size_t /*dims*/) const {
    double largest = 0;
    for (std::size_t axis = 0; axis < dims; ++axis) {
      largest = std::max(largest, std::abs(query[axis] - point(row)[axis]));
    }
    return largest;
  }
  // nanoflann sums these bounds over the axes, and only their mean stays below the maximum.
  double accum_dist(double a, double b, std::size_t /*axis*/) const {
    return std::abs(a - b) / static_cast<double>(dims);
  }
};

using ChebyshevIndex = nanoflann::KDTreeSingleIndexAdaptor<Chebyshev, Chebyshev>;

}  // namespace orbitmi::test
