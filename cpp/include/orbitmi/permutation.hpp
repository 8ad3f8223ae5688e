// Estimates on shuffled rows: draws from the null distribution of independence.
#pragma once

#include <cstdint>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// How rows move. With numbers in `given`, what moves of a continuous column is only the part that
// they do not explain (Freedman, Lane 1983).
enum class Scheme : std::uint8_t {
  permute,  // at random, among rows that are alike or close in `given`
  blocks,   // in runs of consecutive rows
  shift,    // all by one distance, around a circle on which each group's rows follow each other
};

struct Shuffle {
  Scheme scheme = Scheme::permute;
  std::uint64_t seed = 0;
  // A draw depends on its number alone, so more can be added later.
  std::size_t first_draw = 0;
  std::size_t draws = 0;
  Row block_size = 1;
  // About how many rows count as close.
  Row neighbours = 6;
};

// For each job in turn, the estimate on the rows as they are, and then its draws.
std::vector<double> null_draws(const std::vector<Variables>& jobs, const Options& options,
                               const Shuffle& shuffle, const Context& context = Context());

// Estimates on disjoint random parts of the complete rows: 2 halves, then 3 thirds, and so on up
// to `most_parts`. A group stays whole, and the parts of a series are runs.
std::vector<double> part_estimates(const Variables& variables, const Options& options,
                                   int most_parts, std::uint64_t seed,
                                   const Context& context = Context());

}  // namespace orbitmi
