// Work on binned columns: Hartemink's merging.
#pragma once

#include <cstdint>
#include <vector>

#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// The contingency tables of one call may hold this many cells.
inline constexpr std::size_t kMaxTableCells = 250'000'000;

// A code below `levels` for each row; a negative one marks a missing value.
struct Coded {
  const std::int32_t* code;
  int levels;
};

// code[i] = how many of the ascending `cuts` are below values[i], or -1 for NaN.
void assign_bins(const double* values, std::size_t rows, const std::vector<double>& cuts,
                 std::int32_t* code);

// Goes round the columns, merging in each the adjacent pair of bins that keeps the most summed
// mutual information with the others, until column i has at most bins[i] (Hartemink 2001).
// Returns, for each column, which cuts remain: cut c lies between the original bins c and c + 1.
std::vector<std::vector<int>> hartemink(const std::vector<Coded>& columns, Row rows,
                                        const std::vector<int>& bins,
                                        const Context& context = Context());

}  // namespace orbitmi
