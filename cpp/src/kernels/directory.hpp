// The ends of windows on one axis. Ranks are evenly spaced, so a look-up and one comparison of
// vectors take the place of a bisection.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/sorted_run.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

inline void find_windows(const Directory line, const std::int32_t* centres,
                         const std::int32_t* radii, std::size_t size, Row* edges) {
  constexpr int kWidth = Lanes<std::int32_t>::kWidth;
  for (std::size_t first = 0; first < size; first += kWidth) {
    const Ints centre = load(centres + first);
    const Ints radius = max(load(radii + first), Ints{});
    // Keys stay within the line's values or just above, so nothing overflows.
    const Ints keys[] = {centre - min(max(radius - 1, Ints{}), centre - line.least),
                         centre + min(radius, line.greatest - centre + 1)};
    const auto count = min<std::size_t>(kWidth, size - first);
    for (int side = 0; side < 2; ++side) {
      const Ints cell = (keys[side] - line.least) >> line.shift;
      for (std::size_t lane = 0; lane < count; ++lane) {
        const Row* start = line.starts + cell[lane];
        edges[2 * (first + lane) + side] =
            min(seek(line.values, start[0], start[1], keys[side][lane]), start[1]);
      }
    }
  }
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
