// Neighbour search for many short pairs that share their x. Each lane has another y, so all lanes
// meet the same candidates, outwards along x, and no pair needs an index.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/nearest.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

template <int Capacity>
class BundleQuery {
 public:
  // The query is no candidate here, so its list is one shorter than elsewhere.
  ORBITMI_INLINE BundleQuery(const std::int32_t* xs, const std::int32_t* ys, int k)
      : xs_(xs),
        ys_(ys),
        x_(broadcast(*xs)),
        y_(load(ys)),
        nearest_(k - 1, broadcast(kScoreLimit)) {}

  ORBITMI_INLINE Ints worst() const { return nearest_.worst(); }
  ORBITMI_INLINE Ints result() { return nearest_.result(); }

  // Meets four rows on each side, from `step` away. Returns the lanes that may need more.
  ORBITMI_INLINE Ints widen(std::ptrdiff_t step) {
    nearest_.absorb(above(step), above(step + 1), above(step + 2), above(step + 3));
    nearest_.absorb(below(step), below(step + 1), below(step + 2), below(step + 3));
    return min(xs_[step + 4] - *xs_, *xs_ - xs_[-step - 4]) < worst();
  }

 private:
  ORBITMI_INLINE Ints across(std::ptrdiff_t step) const {
    return abs(load(ys_ + step * std::ptrdiff_t{kBundle}) - y_);
  }
  ORBITMI_INLINE Ints above(std::ptrdiff_t step) const { return max(xs_[step] - x_, across(step)); }
  ORBITMI_INLINE Ints below(std::ptrdiff_t step) const {
    return max(x_ - xs_[-step], across(-step));
  }

  const std::int32_t* xs_;
  const std::int32_t* ys_;
  Ints x_;
  Ints y_;
  Nearest<std::int32_t, Capacity> nearest_;
};

// Two queries go together, since one alone would wait for its own results.
template <int Capacity>
void search_bundle(const BundleView& view, int k, std::int32_t* distance) {
  for (std::size_t lane = 0; lane < view.columns; lane += Lanes<std::int32_t>::kWidth) {
    for (std::size_t next = 0; next < view.rows; next += 2) {
      const std::size_t row = min(next, view.rows - 2);
      const std::size_t at = row * kBundle + lane;
      BundleQuery<Capacity> first(view.x + row, view.y + at, k);
      BundleQuery<Capacity> second(view.x + row + 1, view.y + at + kBundle, k);
      // Padding is out of every lane's reach, so it ends the loop.
      for (std::ptrdiff_t step = 1; any(first.widen(step) | second.widen(step));) step += 4;
      store(distance + at, first.result());
      store(distance + at + kBundle, second.result());
    }
  }
}

inline void bundle_kth_distance(const BundleView& view, int k, std::int32_t* distance) {
  if (k == 5) return search_bundle<5>(view, k, distance);  // the default earns an exact fit
  with_capacity(
      k - 1, [&](auto capacity) { search_bundle<decltype(capacity)::kValue>(view, k, distance); });
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
