// The tree's search with no index, for a k that takes in much of each stratum.
#pragma once

#include <cstdint>
#include <span>

#include "orbitmi/tree.hpp"

namespace orbitmi {

bool suits_wide_search(const Partition& strata, int k);

// Each wanted row's distance to the k-th nearest other in its stratum, or to the last; else -1.
Buffer<std::int32_t> wide_kth_distance(std::span<const Axis<std::int32_t>> axes,
                                       const Partition& strata, int k, const std::uint8_t* wanted,
                                       const Context& context);

}  // namespace orbitmi
