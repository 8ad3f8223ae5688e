// A column's scores are a function of the rank, so counting those within a radius needs no search.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// The top `bits` bits of a hash of the rank.
template <class Bits>
ORBITMI_INLINE Ints dither(const Ranks& column, Ints rank, Bits bits) {
  const Unsigned hash = ((Unsigned)rank + column.key) * 0x9E3779B1U;
  return (Ints)(((hash ^ (hash >> 15)) * 0x85EBCA77U) >> (32 - bits));
}

// Without ties a score is rank + 0.25 + 0.5 U.
class Untied {
 public:
  ORBITMI_INLINE Untied(const Ranks& column, Ints rank)
      : rank_(rank),
        score_((rank << column.shift) + (1 << (column.shift - 2)) +
               dither(column, rank, column.shift - 1)) {}

  ORBITMI_INLINE Ints score() const { return score_; }
  ORBITMI_INLINE Ints count_below(Ints limit) const { return rank_ - (score_ < limit); }

 private:
  Ints rank_;
  Ints score_;
};

// A level's rows are spaced evenly from a random offset, across a band of 2^bits units around its
// mid-rank: the i-th has the score low + (i 2^bits + offset) / size.
class Tied {
 public:
  ORBITMI_INLINE Tied(const Ranks& column, Ints rank) : rank_(rank) {
    for (int lane = 0; lane < Lanes<std::int32_t>::kWidth; ++lane) {
      const Row* start = column.level_start + column.level_at[rank[lane]];
      begin_[lane] = static_cast<std::int32_t>(start[0]);
      size_[lane] = static_cast<std::int32_t>(start[1] - start[0]);
    }
    // Past about a million rows, half a rank has too few units to order a large level.
    constexpr int kEnoughBits = 8;
    using Floats = float __attribute__((vector_size(kVectorBytes)));
    const Ints log_size = ((Ints) __builtin_convertvector(size_, Floats) >> 23) - 127;
    const int half_rank = column.shift - 1;
    bits_ = max(broadcast(half_rank), min(log_size + half_rank - 3, broadcast(kEnoughBits)));
    band_ = 1 << bits_;
    low_ = ((2 * begin_ + size_) << half_rank) - (band_ >> 1);
    offset_ = dither(column, begin_, (Unsigned)bits_);
  }

  ORBITMI_INLINE Ints score() const {
    using Doubles = double __attribute__((vector_size(2 * kVectorBytes)));
    const Doubles steps =
        __builtin_convertvector(rank_ - begin_, Doubles) * __builtin_convertvector(band_, Doubles) +
        __builtin_convertvector(offset_, Doubles);
    return low_ + __builtin_convertvector(steps / __builtin_convertvector(size_, Doubles), Ints);
  }

  // Rounds up (units * size - offset) / band, in two parts that cannot overflow.
  ORBITMI_INLINE Ints count_below(Ints limit) const {
    const Ints units = min(max(limit - low_, Ints{}), band_);
    const Ints part = units * (size_ & (band_ - 1)) - offset_ + band_ - 1;
    return begin_ + units * (size_ >> bits_) + (part >> bits_);
  }

 private:
  Ints rank_;
  Ints begin_{};
  Ints size_{};
  Ints bits_;
  Ints band_;
  Ints low_;
  Ints offset_;
};

// Calls body(from, bytes) for each vector's worth of `size` integers.
template <class Body>
ORBITMI_INLINE void for_each_vector(std::size_t size, const Body& body) {
  constexpr std::size_t kWidth = Lanes<std::int32_t>::kWidth;
  std::size_t from = 0;
  for (; from + kWidth <= size; from += kWidth) body(from, sizeof(Ints));
  if (from < size) body(from, (size - from) * sizeof(std::int32_t));
}

template <class Level>
void write_scores(const Ranks column, Row begin, Row end, std::int32_t* scores) {
  Ints first{};
  for (int lane = 0; lane < Lanes<std::int32_t>::kWidth; ++lane) {
    first[lane] = static_cast<std::int32_t>(begin) + lane;
  }
  const Ints last = broadcast(static_cast<std::int32_t>(end - 1));
  for_each_vector(end - begin, [&](std::size_t from, std::size_t bytes) {
    const Ints found = Level(column, min(first + static_cast<std::int32_t>(from), last)).score();
    __builtin_memcpy(scores + from, &found, bytes);
  });
}

template <class Level>
void count_scores(const Ranks column, const std::int32_t* centres, const std::int32_t* radii,
                  std::size_t size, Row* counts) {
  // A level's scores lie within its ranks, so only the level at the limit's rank can straddle it.
  const Ints top = broadcast(static_cast<std::int32_t>(column.rows << column.shift) - 1);
  const auto below = [&](Ints limit) {
    return Level(column, min(max(limit, Ints{}), top) >> column.shift)
        .count_below(max(limit, Ints{}));
  };
  for_each_vector(size, [&](std::size_t from, std::size_t bytes) {
    Ints centre{};
    Ints radius{};
    __builtin_memcpy(&centre, centres + from, bytes);
    __builtin_memcpy(&radius, radii + from, bytes);
    Ints within{};
    if (any(radius > 0)) within = max(below(centre + radius) - below(centre - radius + 1), within);
    __builtin_memcpy(counts + from, &within, bytes);
  });
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
