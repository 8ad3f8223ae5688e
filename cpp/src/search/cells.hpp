// Counts in spaces of several axes, by sets of points in cells of a few hundred.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "orbitmi/tree.hpp"

namespace orbitmi {

using IntAxes = std::vector<Axis<std::int32_t>>;

// Whether the cells would be full enough, and their sets small enough, to repay building them.
bool suits_cells(std::size_t axes, const Partition& strata);

// For each row, how many of its stratum are strictly within its radius: along the `shared` axes,
// along those and the `first`, and along those and the `second`. One pass serves all three. Where
// `first` is empty, so is `second`, and only the first count is made.
std::array<Buffer<Row>, 3> count_in_cells(const IntAxes& shared, const IntAxes& first,
                                          const IntAxes& second, const Partition& strata,
                                          const std::int32_t* radius, const Context& context);

}  // namespace orbitmi
