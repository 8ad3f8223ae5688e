// Rearrangements of x's rows that keep its relation to the condition and break any other.
#pragma once

#include <vector>

#include "columns/sample.hpp"
#include "orbitmi/permutation.hpp"
#include "runtime/random.hpp"

namespace orbitmi {

class Shuffler {
 public:
  // With `exact`, the condition's numbers are labels too.
  Shuffler(const Sample& sample, const Shuffle& shuffle, bool exact, const Context& context);

  // For each row, the row whose x it takes.
  Buffer<Row> draw(std::size_t number, const Context& context) const;

 private:
  void find_neighbours(const Sample& sample, const Block& given, const Context& context);
  void swap_with_neighbours(Random& random, Buffer<Row>& source, const Context& context) const;
  Buffer<Row> move_blocks(Random& random, const Context& context) const;

  Shuffle shuffle_;
  Partition strata_;
  std::vector<Row> starts_;
  Buffer<Row> arranged_;    // stratum by stratum; for blocks, in order of x
  std::vector<Row> local_;  // the rows whose stratum is too small to shuffle in
  Buffer<Row> neighbours_;  // [row][neighbour], the row itself among them
};

}  // namespace orbitmi
