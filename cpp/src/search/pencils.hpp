// The tree's search on two or three axes of ranks, by an index that takes one counting pass to
// build.
#pragma once

#include <cstdint>
#include <span>

#include "orbitmi/tree.hpp"

namespace orbitmi {

// Whether grids can keep apart these rows, of which at most `largest_level` agree on any axis.
bool suits_pencils(std::size_t dims, const Partition& strata, Row largest_level, int k);

// Each row's distance to the k-th nearest other in its stratum. Every stratum has more than k rows.
Buffer<std::int32_t> kth_distance_by_pencils(std::span<const Axis<std::int32_t>> axes,
                                             const Partition& strata, int k,
                                             const Context& context);

}  // namespace orbitmi
