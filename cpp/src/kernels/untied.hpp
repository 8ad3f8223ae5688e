// Scores of a column without ties, computed from the rank where they are needed.
#pragma once

#include "kernels.hpp"
#include "lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// rank + 0.25 + 0.5 U, where U is a hash of the rank.
ORBITMI_INLINE Ints score(const UntiedScores& column, Ints rank) {
  Unsigned hash = ((Unsigned)rank + column.key) * 0x9E3779B1U;
  hash = (hash ^ (hash >> 15)) * 0x85EBCA77U;
  return (rank << column.shift) + (1 << (column.shift - 2)) + (Ints)(hash >> (33 - column.shift));
}

ORBITMI_INLINE Ints count_below(const UntiedScores& column, Ints limit) {
  const auto end = static_cast<std::int32_t>(column.rows << column.shift);
  limit = min(max(limit, Ints{}), broadcast(end));
  const Ints rank = limit >> column.shift;
  return rank - (score(column, rank) < limit);
}

inline void untied_scores(const UntiedScores& column, Row begin, Row end, std::int32_t* scores) {
  constexpr Row kWidth = Lanes<std::int32_t>::kWidth;
  const UntiedScores local = column;
  Ints rank{};
  for (Row lane = 0; lane < kWidth; ++lane) rank[lane] = static_cast<std::int32_t>(begin + lane);
  for (; begin + kWidth <= end; begin += kWidth, scores += kWidth) {
    store(scores, score(local, rank));
    rank += static_cast<std::int32_t>(kWidth);
  }
  const Ints last = score(local, min(rank, broadcast(static_cast<std::int32_t>(end))));
  __builtin_memcpy(scores, &last, (end - begin) * sizeof *scores);
}

inline void untied_count_within(const UntiedScores& column, const std::int32_t* centres,
                                const std::int32_t* radii, std::size_t size, Row* counts) {
  const UntiedScores local = column;
  const auto count = [&](std::size_t from, std::size_t bytes) {
    Ints centre{};
    Ints radius{};
    __builtin_memcpy(&centre, centres + from, bytes);
    __builtin_memcpy(&radius, radii + from, bytes);
    const Ints within =
        max(count_below(local, centre + radius) - count_below(local, centre - radius + 1), Ints{});
    __builtin_memcpy(counts + from, &within, bytes);
  };
  constexpr std::size_t kWidth = Lanes<std::int32_t>::kWidth;
  std::size_t from = 0;
  for (; from + kWidth <= size; from += kWidth) count(from, sizeof(Ints));
  count(from, (size - from) * sizeof(Row));
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
