// Rows that depend on each other: whether they do, and what each row adds to an estimate.
#pragma once

#include <cstddef>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// Whether a column's values are related to those in nearby rows. This is a lenient first look,
// which about 1% of shuffled columns pass. The column remembers the answer.
bool follows_order(const Column& column, const Context& context = Context());

// Estimate::series, without the estimate.
bool is_series(const Variables& variables, RowOrder order = RowOrder::automatic,
               const Context& context = Context());

// A term for each complete row, whose mean is mutual_info's value. Empty where that is NaN.
// Throws std::invalid_argument for Method::copula.
std::vector<double> pointwise_mutual_info(const Variables& variables, const Options& options = {},
                                          const Context& context = Context());

// `count` series of `size` values, one after another.
struct SeriesView {
  const float* values;
  std::size_t count;
  std::size_t size;
};

// At [i][j], the sum over t of sources[i][t - lag] * targets[j][t], good to about seven digits.
// Both have the same size.
std::vector<double> lagged_products(const SeriesView& sources, const SeriesView& targets,
                                    std::ptrdiff_t lag, const Context& context = Context());

}  // namespace orbitmi
