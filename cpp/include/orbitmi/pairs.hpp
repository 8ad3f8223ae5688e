// Many pairs of single columns at once.
#pragma once

#include <cstdint>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// What mutual_info gives for x[i] and y[j], at [i * y.size() + j]. `wanted` has a byte for each
// pair, and those with 0 are left at no rows. Throws std::invalid_argument.
std::vector<Estimate> pair_estimates(const Columns& x, const Columns& y, const std::uint8_t* wanted,
                                     const Options& options = {},
                                     const Context& context = Context());

// Writes each row's mid-rank, counted from 1, or NaN where it is missing.
void write_mid_ranks(const Column& column, double* ranks, const Context& context = Context());

}  // namespace orbitmi
