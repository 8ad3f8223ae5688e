// Whole numbers that name things, such as postcodes or the classes 1 to 100.
#pragma once

#include "orbitmi/column.hpp"

namespace orbitmi {

// Whether an undeclared column of repeated whole numbers acts on `other` as labels do: its levels
// clearly differ, and neighbouring levels differ about as much as any two. A search that took them
// for a quantity would mix neighbouring levels, and lose most of the information.
// Neither column has a missing value.
bool acts_as_codes(const Column& column, const Column& other, const Context& context);

}  // namespace orbitmi
