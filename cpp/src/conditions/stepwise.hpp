// Least squares, and forward selection among many columns.
#pragma once

#include <vector>

#include "conditions/algebra.hpp"

namespace orbitmi {

std::vector<double> least_squares(const DenseView& columns, const Dense& response,
                                  const Context& context);

Dense residual_of(const Dense& response, const DenseView& columns,
                  const std::vector<double>& coefficients);

// A column's gain is twice the log-likelihood that it adds.
struct Price {
  double entry;  // of using any candidate at all
  double each;
  std::size_t most;
};

// The candidates that together gain the most over their price, beside the `fixed` columns.
// The response must be orthogonal to those.
std::vector<std::size_t> select_forward(const DenseView& fixed, const DenseView& candidates,
                                        const Dense& response, Price price, const Context& context);

}  // namespace orbitmi
