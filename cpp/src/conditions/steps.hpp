// Thresholds of a condition at which a variable jumps, which no smooth trend can follow.
#pragma once

#include <vector>

#include "orbitmi/column.hpp"

namespace orbitmi {

class Steps {
 public:
  // Looks along a column for jumps in what a trend left of a variable. The column must be complete
  // and continuous, and outlive this.
  void search(const Column& column, const Buffer<double>& residual, const Context& context);

  // `strata` cut at the clearest steps, as far as the rows allow.
  Partition cut(Partition strata, const Context& context);

 private:
  struct Step {
    double evidence;  // the square of a t statistic
    const Column* column;
    Row position;  // in the column's order, of the first row above
  };

  std::vector<Step> found_;
};

}  // namespace orbitmi
