// The score test on the residuals of x and y, after the generalised covariance measure (Shah,
// Peters 2020) and its weighted form (Scheidegger, Hoerrmann, Buehlmann 2022).
#pragma once

#include <vector>

#include "conditions/fitted.hpp"
#include "orbitmi/residuals.hpp"

namespace orbitmi {

// Runs of rows that depend on each other.
struct Units {
  std::vector<Row> starts;  // followed by the row count; empty for independent rows
  double inflation = 1;     // of variances, for dependence that the runs do not hold
};

ResidualScore score_test(const Fitted& fitted, const Units& units, const Context& context);

}  // namespace orbitmi
