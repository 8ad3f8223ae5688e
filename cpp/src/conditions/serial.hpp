// Whether the order of the rows carries dependence, as in a time series.
#pragma once

#include <functional>
#include <span>

#include "columns/sample.hpp"
#include "orbitmi/series.hpp"

namespace orbitmi {

// follows_order for a complete column of ordered levels with these sizes. `to_levels` replaces
// ascending rows by their levels.
bool follows_order(std::span<const Row> sizes,
                   const std::function<void(std::span<Row>)>& to_levels);

// Whether the table is sorted by this complete column: its numbers only rise or only fall, or each
// of its labels fills one run of rows.
bool is_sort_key(const Column& column, const Context& context);

// Whether the rows are to be taken as a series. Left to itself, it asks whether x follows the order
// of the rows beyond what y explains, and y beyond what x explains, since a test for independent
// rows stays valid while either does not. Nor is it a series if both only show that the table was
// sorted. With groups, only the order within them counts.
bool is_series(const Sample& sample, RowOrder order, const Context& context);

// The options with that answer in `rows`.
inline Options settle_rows(const Sample& sample, Options options, const Context& context) {
  const bool series = is_series(sample, options.rows, context);
  options.rows = series ? RowOrder::series : RowOrder::independent;
  return options;
}

}  // namespace orbitmi
