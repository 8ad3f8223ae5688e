// Small groups of rows that are close in a condition, as the fits to it measure closeness.
#pragma once

#include <limits>
#include <vector>

#include "conditions/fit.hpp"

namespace orbitmi {

using Fits = std::vector<const Fit*>;

// Whether every column of a variable is a function of the condition.
bool is_determined(const Fits& fits);

struct Groups {
  // Groups have from half of `most` rows up to `most`, unless their rows are alike in the
  // condition or ties leave no choice. They shrink further, down to single rows, while the trends
  // of x and y would correlate the two by more than `drift` in a group.
  Groups(const Condition& condition, const Fits& x, const Fits& y, Row most, const Context& context,
         double drift = std::numeric_limits<double>::infinity());

  Row count() const { return static_cast<Row>(starts.size() - 1); }
  Row size(Row group) const { return starts[group + 1] - starts[group]; }
  Partition partition(const Context& context) const;

  Buffer<Row> rows;         // group by group, the closest next to each other
  std::vector<Row> starts;  // of each group in `rows`, and then their number
  // Near 0 for a group where both x and y jump, since no fit places a jump exactly. Else near 1.
  std::vector<float> weight;
  // Whether the rows of a group are alike in all that the fits can see.
  std::vector<bool> is_tied;
  // Whether the fits had no part in them.
  bool are_fixed = false;
};

}  // namespace orbitmi
