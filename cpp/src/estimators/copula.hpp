// Gaussian copula mutual information (Ince and others 2017): the Gaussian formula on normal scores.
#pragma once

#include <cstddef>

#include "columns/sample.hpp"
#include "conditions/algebra.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// The same as the public copula_scores, for a complete column, at mean 0 and variance 1.
Dense standard_scores(const Column& column, const Context& context);

// The least share of a column's variance that ranks and floats can tell from none.
double least_unexplained(double rows);

// What the Gaussian formula gives on average for unrelated blocks of these widths.
double gaussian_bias(std::size_t x_dims, std::size_t y_dims, double freedom);

// Labels in x and y shift the numbers' means, and labels in the condition are strata. The value is
// NaN with too few rows for the columns. The sample is canonical and has no missing values.
Estimate copula(const Sample& sample, bool describe_null, const Context& context);

}  // namespace orbitmi
