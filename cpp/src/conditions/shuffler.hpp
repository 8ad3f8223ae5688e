// Rearrangements of x or y that keep its relation to the condition and break any other.
#pragma once

#include <optional>
#include <vector>

#include "columns/sample.hpp"
#include "conditions/fitted.hpp"
#include "orbitmi/permutation.hpp"
#include "runtime/random.hpp"

namespace orbitmi {

class Shuffler {
 public:
  // The sample is canonical. With `exact`, the condition's numbers are labels too.
  Shuffler(const Sample& sample, const Shuffle& shuffle, bool exact, FitCache& cache,
           const Context& context);

  // The fits that guide the shuffle, if the condition has numbers.
  const std::optional<Fitted>& fitted() const { return fitted_; }

  // The sample with one of its variables rearranged, and with these conditions.
  Sample draw(std::size_t number, const Columns& given, const Context& context) const;

 private:
  void fit(FitCache& cache, const Context& context);
  Buffer<Row> permute(Random& random, const Context& context) const;
  Buffer<Row> move_blocks(Random& random, const Context& context) const;
  Buffer<Row> shift(Random& random) const;
  Buffer<Row> deal_quantiles(const Buffer<Row>& source, Random& random,
                             const Context& context) const;

  Sample sample_;  // x is what moves
  Shuffle shuffle_;
  std::optional<Fitted> fitted_;
  bool moves_residuals_ = false;
  Partition strata_;
  std::vector<Row> starts_;
  Buffer<Row> arranged_;  // stratum by stratum; unless rows are permuted, in order of x
  Buffer<Row> circle_;    // for shifts
};

// Groups in which the trends of x and y are too slight for a test on that many rows to notice.
Partition level_groups(const Fitted& fitted, Row most, const Context& context);

}  // namespace orbitmi
