// How far a test for independent rows is off when the rows are a series.
#pragma once

#include <optional>

#include "conditions/fitted.hpp"
#include "nulls/score.hpp"

namespace orbitmi {

// How to test x's and y's features as they are, with no model of their past. Mostly, by a bound on
// the factor by which the order of the rows inflates the variance of a sum of products. It holds
// whatever one of the two does, if the other soon forgets its past, apart from what the first
// explains. Nothing if neither does.
std::optional<Units> plain_units(const Fitted& fitted, const Context& context);

}  // namespace orbitmi
