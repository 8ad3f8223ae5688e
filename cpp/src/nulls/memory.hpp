// How far a test for independent rows is off when the rows are a series.
#pragma once

#include <optional>

#include "conditions/fitted.hpp"

namespace orbitmi {

// A bound on the factor by which the order of the rows inflates the variance of a sum of products
// of x's and y's features. It holds whatever one of the two does, if the other soon forgets its
// past, apart from what the first explains. Nothing if neither does.
std::optional<double> variance_inflation(const Fitted& fitted, const Context& context);

}  // namespace orbitmi
