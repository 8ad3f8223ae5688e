// The score test on the residuals of x and y, after the generalised covariance measure (Shah,
// Peters 2020) and its weighted form (Scheidegger, Hoerrmann, Buehlmann 2022).
#pragma once

#include <vector>

#include "conditions/fitted.hpp"
#include "orbitmi/residuals.hpp"

namespace orbitmi {

// `units` holds where each run of rows that depend on each other begins, and then the row count.
// It is empty for independent rows.
ResidualScore score_test(const Fitted& fitted, const std::vector<Row>& units,
                         const Context& context);

}  // namespace orbitmi
