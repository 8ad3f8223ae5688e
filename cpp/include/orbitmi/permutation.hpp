// Estimates on shuffled rows: draws from the null distribution of independence.
#pragma once

#include <cstdint>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// Without `given`, rows are shuffled freely. With it, they move within strata of its labels and
// among their nearest neighbours in its numbers (Runge 2018).
struct Shuffle {
  std::uint64_t seed = 0;
  // A draw depends on its number alone, so more can be added later.
  std::size_t first_draw = 0;
  std::size_t draws = 0;
  // Above 1, runs of this many consecutive rows move together.
  Row block_size = 1;
  int neighbours = 5;
};

// The draws of the first job, then those of the second, and so on.
std::vector<double> null_draws(const std::vector<Variables>& jobs, const Options& options,
                               const Shuffle& shuffle, const Context& context = Context());

// Estimates on disjoint random parts of the complete rows: 2 halves, then 3 thirds, and so on up
// to `most_parts`. A group stays whole, and the parts of a series are runs.
std::vector<double> part_estimates(const Variables& variables, const Options& options,
                                   int most_parts, std::uint64_t seed,
                                   const Context& context = Context());

}  // namespace orbitmi
