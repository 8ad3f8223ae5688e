// The k-th neighbour where k is a large share of the points, so that no index would prune much.
// Counting the distances below a guess then costs less than keeping the k least in order.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

inline std::int32_t wide_kth_distance(const WideView& view, Row point, Row k,
                                      std::int32_t* __restrict distances) {
  const std::size_t size = view.size;
  for (std::size_t i = 0; i < size; ++i) distances[i] = 0;
  for (int axis = 0; axis < view.dims; ++axis) {
    const std::int32_t* values = view.values + axis * view.stride;
    const std::int32_t centre = values[point];
    for (std::size_t i = 0; i < size; ++i)
      distances[i] = max(distances[i], max(values[i] - centre, centre - values[i]));
  }

  // The point meets itself, so the answer is the least radius that holds k + 1.
  std::int32_t low = 0;
  std::int32_t high = INT32_MAX;
  while (low < high) {
    const std::int32_t middle = low + (high - low) / 2;
    Row beyond = 0;
    for (std::size_t i = 0; i < size; ++i) beyond += distances[i] > middle ? 1 : 0;
    if (size - beyond <= k) {
      low = middle + 1;
      continue;
    }
    high = middle;
    if (size - beyond == k + 1) break;
  }
  std::int32_t farthest = 0;
  for (std::size_t i = 0; i < size; ++i)
    farthest = max(farthest, distances[i] & -static_cast<std::int32_t>(distances[i] <= high));
  return farthest;
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
