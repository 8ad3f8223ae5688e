// The tree's search on three axes of ranks, by an index that takes one counting pass to build.
#pragma once

#include <cstdint>
#include <span>

#include "orbitmi/tree.hpp"

namespace orbitmi {

// Whether a grid can keep apart these rows, of which at most `largest_level` agree on any axis.
bool suits_pencils(Row rows, Row largest_level, int k);

// Each row's distance to the k-th nearest other. There are more than k rows.
Buffer<std::int32_t> kth_distance_by_pencils(std::span<const Axis<std::int32_t>, 3> axes, Row rows,
                                             int k, const Context& context);

}  // namespace orbitmi
