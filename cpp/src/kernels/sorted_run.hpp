// Searches in a run of points that ascend along one axis: a strip, a pencil or a line.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/nearest.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// The first position in [from, end] whose y is at least `y`. It may pass an `end` whose y is less.
ORBITMI_INLINE Row seek(const std::int32_t* ys, Row from, Row end, std::int32_t y) {
  unsigned below = 0;
  for (int i = 0; i < kSeekAhead; i += Lanes<std::int32_t>::kWidth) {
    below |= bits(load(ys + from + i) < y) << i;
  }
  if (below != (1U << kSeekAhead) - 1) return from + __builtin_ctz(~below);
  for (Row size = end - from + 1; size > 1;) {
    const Row half = size / 2;
    from += ys[from + half - 1] < y ? half : 0;
    size -= half;
  }
  return from;
}

// Boxes for more neighbours seldom fit the points that `sift` looks at.
template <int Capacity>
inline constexpr bool kSifts = Capacity > 0 && Capacity <= 6;

// How far any of the `near` lanes reaches on one axis: downwards, or upwards if `up`. No radius
// exceeds kScoreLimit.
class Reach {
 public:
  ORBITMI_INLINE Reach(Ints centre, Ints radius, Ints near, bool up)
      : flip_(broadcast(up ? -1 : 0)),
        edge_(least(near ? (centre ^ flip_) - (radius & near) : broadcast(INT32_MAX))) {}

  ORBITMI_INLINE Ints holds(Ints values) const { return (values ^ flip_) > edge_; }
  ORBITMI_INLINE bool holds(std::int32_t value) const { return (value ^ flip_[0]) > edge_[0]; }

 private:
  Ints flip_;  // reverses the order
  Ints edge_;
};

// Most of a run beside the queries is too far across. This takes in only the points of [begin, end)
// that the `near` lanes reach along it, and for which across(position) sets a lane. It fails unless
// they are all close to `start`.
template <int Capacity, class Across, class Distance>
ORBITMI_INLINE bool sift(Nearest<std::int32_t, Capacity>& nearest, const std::int32_t* along,
                         Row begin, Row end, Row start, Ints centre, Ints near,
                         const Across& across, const Distance& distance) {
  constexpr Row kWidth = Lanes<std::int32_t>::kWidth;
  constexpr Row kBelow = 16;
  constexpr Row kLook = kBelow + 3 * kWidth;
  static_assert(kLook <= kSiftAhead);
  const Reach down(centre, nearest.worst(), near, false);
  const Reach up(centre, nearest.worst(), near, true);
  const Row from = max(start, begin + kBelow) - kBelow;
  const Row to = min(from + kLook, end);
  if ((down.holds(along[from - 1]) && from > begin) || (up.holds(along[to]) && to < end))
    return false;

  std::uint64_t inside = 0;
  for (Row i = 0; i < kLook; i += kWidth) {
    const Ints values = load(along + from + i);
    inside |= std::uint64_t{bits(down.holds(values) & up.holds(values) & across(from + i))} << i;
  }
  inside &= to - from < 64 ? (std::uint64_t{1} << (to - from)) - 1 : UINT64_MAX;
  const auto next = [&]() __attribute__((always_inline)) {
    const Row point = inside == 0 ? end : from + __builtin_ctzll(inside);  // `end` is padding
    inside &= inside - 1;
    return distance(point);
  };
  while (inside != 0) {  // NOLINT(bugprone-infinite-loop): `next` clears a bit
    const Ints four[] = {next(), next(), next(), next()};
    nearest.absorb(four[0], four[1], four[2], four[3]);
  }
  return true;
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
