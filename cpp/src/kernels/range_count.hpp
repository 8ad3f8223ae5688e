// Counts among the places that each point excludes. Consecutive points have nearly the same range,
// so they go through it together.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/tree_search.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// Lanes past the `size` that exist repeat the last.
template <class T, class From>
ORBITMI_INLINE Vector<T> load_some(const From* from, Row size) {
  T lanes[Lanes<T>::kWidth];
  if (size >= Lanes<T>::kWidth) {
    for (int lane = 0; lane < Lanes<T>::kWidth; ++lane) lanes[lane] = static_cast<T>(from[lane]);
  } else {
    for (Row lane = 0; lane < Lanes<T>::kWidth; ++lane) {
      lanes[lane] = static_cast<T>(from[min(lane, size - 1)]);
    }
  }
  return load(lanes);
}

template <class T, int Dims>
void count_ranges(const RangeView<T>& view, Row begin, Row end, Row* counts) {
  constexpr Row kWidth = Lanes<T>::kWidth;
  const int dims = Dims > 0 ? Dims : view.dims;
  for (Row place = begin; place < end; place += kWidth) {
    const Row size = min(end - place, kWidth);
    Window<T> window[Dims > 0 ? Dims : kMaxDims + 1];
    for (int axis = 0; axis < dims; ++axis) {
      window[axis].set(load_some<T>(view.values[axis] + place, size),
                       load_some<T>(view.radii[axis] + place, size));
    }
    const Vector<T> first = load_some<T>(view.first + place, size);
    const Vector<T> last = load_some<T>(view.last + place, size);
    Vector<T> at = broadcast(static_cast<T>(view.first[place]));
    Mask<T> inside{};
    for (Row other = view.first[place]; other <= view.last[place + size - 1]; ++other, at += 1) {
      Mask<T> hit = (at >= first) & (at <= last);
      for (int axis = 0; axis < dims; ++axis)
        hit &= window[axis].contains(view.values[axis][other]);
      inside -= hit;
    }
    for (Row lane = 0; lane < size; ++lane) counts[place + lane] = static_cast<Row>(inside[lane]);
  }
}

template <class T>
void count_in_ranges(const RangeView<T>& view, Row begin, Row end, Row* counts) {
  if (view.dims == 1) return count_ranges<T, 1>(view, begin, end, counts);
  if (view.dims == 2) return count_ranges<T, 2>(view, begin, end, counts);
  count_ranges<T, 0>(view, begin, end, counts);
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
