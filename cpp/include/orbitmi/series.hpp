// Rows that depend on each other: whether they do, and columns at a lag.
#pragma once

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

}  // namespace orbitmi
