// Counts in a cell of points by sets. Along each axis a query's interval holds a run of the cell's
// sorted points, whose set is the difference of two stored ones. A box is the intersection.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// A bit for each point of a cell.
using PointSet = std::uint64_t __attribute__((vector_size(kCellWords * 8), aligned(8), may_alias));

// How many of kCellStep ascending values are below the key.
ORBITMI_INLINE unsigned count_below(const std::int32_t* values, std::int32_t key) {
  unsigned below = 0;
  for (int lane = 0; lane < kCellStep; lane += Lanes<std::int32_t>::kWidth) {
    below |= bits(load(values + lane) < key) << lane;
  }
  return __builtin_ctz(~below);
}

ORBITMI_INLINE const PointSet& points_below(const CellAxis& axis, std::int32_t key) {
  const std::size_t run = std::size_t{count_below(axis.pivots, key)} * kCellStep;
  return *reinterpret_cast<const PointSet*>(axis.sets[run + count_below(axis.values + run, key)]);
}

ORBITMI_INLINE Row size_of(const PointSet& set) {
  Row size = 0;
  for (int word = 0; word < kCellWords; ++word) size += __builtin_popcountll(set[word]);
  return size;
}

inline void fill_cell_axis(const std::int32_t* values, const std::uint8_t* points, Row size,
                           CellAxis& axis) {
  static constexpr std::uint64_t kWordOf[kCellWords][kCellWords] = {
      {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  PointSet set{};
  for (Row i = 0; i < size; ++i) {
    *reinterpret_cast<PointSet*>(axis.sets[i]) = set;
    set |= *reinterpret_cast<const PointSet*>(kWordOf[points[i] / 64]) << (points[i] % 64);
  }
  *reinterpret_cast<PointSet*>(axis.sets[size]) = set;
  __builtin_memcpy(axis.values, values, size * sizeof(std::int32_t));
  for (Row i = size; i < kCellSize + kCellStep; ++i) axis.values[i] = INT32_MAX;
  for (int run = 0; run < kCellStep; ++run)
    axis.pivots[run] = axis.values[(run + 1) * kCellStep - 1];
}

inline void count_in_cell(const Cell& cell, const CellQueries& queries) {
  // Which queries' boxes meet the cell's along the shared axes.
  std::uint8_t meeting[kCellSize];
  Row count = 0;
  for (Row first = 0; first < queries.size; first += Lanes<std::int32_t>::kWidth) {
    Ints meets = ~Ints{};
    for (int axis = 0; axis < cell.ends[0]; ++axis) {
      const std::int32_t* values = cell.axes[axis].values;
      meets &= (load(queries.bounds[axis].low + first) <= values[cell.size - 1]) &
               (load(queries.bounds[axis].high + first) > values[0]);
    }
    for (unsigned hits = bits(meets); hits != 0; hits &= hits - 1) {
      meeting[count++] = static_cast<std::uint8_t>(first + __builtin_ctz(hits));
    }
  }

  for (Row i = 0; i < count; ++i) {
    const std::size_t query = meeting[i];
    const auto narrow = [&](PointSet& set, int from, int to) {
      for (int axis = from; axis < to; ++axis) {
        set &= points_below(cell.axes[axis], queries.bounds[axis].high[query]) &
               ~points_below(cell.axes[axis], queries.bounds[axis].low[query]);
      }
    };
    PointSet shared = ~PointSet{};
    narrow(shared, 0, cell.ends[0]);
    const Row inside = size_of(shared);
    if (inside == 0) continue;
    queries.counts[query] += inside;
    for (std::size_t part = 1; part < 3 && cell.ends[part] > cell.ends[part - 1]; ++part) {
      PointSet set = shared;
      narrow(set, cell.ends[part - 1], cell.ends[part]);
      queries.counts[part * kCellSize + query] += size_of(set);
    }
  }
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
