// The steps of sorting a column that fill vectors.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "runtime/mix.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

inline void write_places(const Scale scale, const double* values, std::size_t size,
                         std::uint32_t* places) {
  for (std::size_t i = 0; i < size; ++i) {
    const std::int64_t key = min(max(ordinal(values[i], scale.floor), scale.low), scale.high);
    const auto offset = static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(scale.low);
    places[i] = static_cast<std::uint32_t>(offset << scale.raised >> 32);
  }
}

// An entry's rank is the number of smaller ones, which takes no branch to find.
inline void sort_few(const std::int32_t* entries, Row size, std::int32_t* sorted) {
  constexpr int kWidth = Lanes<std::int32_t>::kWidth;
  static_assert(2 * kWidth <= kSortAhead && kFewToSort % (2 * kWidth) == 0);
  std::int32_t rank[kFewToSort];
  for (Row first = 0; first < size; first += 2 * kWidth) {
    const Ints own[] = {load(entries + first), load(entries + first + kWidth)};
    Ints smaller[2] = {};
    for (Row i = 0; i < size; ++i) {
      for (int half = 0; half < 2; ++half) {
        smaller[half] = entries[i] < own[half] ? smaller[half] + 1 : smaller[half];
      }
    }
    store(rank + first, smaller[0]);
    store(rank + first + kWidth, smaller[1]);
  }
  for (Row i = 0; i < size; ++i) sorted[rank[i]] = entries[i];
}

inline std::uint64_t hash_order(const Row* order, Row begin, Row end) {
  std::uint64_t sum = 0;
  for (std::size_t i = begin; i < end; ++i) sum += mix(std::uint64_t{order[i]} << 32 | i);
  return sum;
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
