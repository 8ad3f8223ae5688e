// Which rows count as close in a condition.
#pragma once

#include "columns/sample.hpp"
#include "orbitmi/tree.hpp"

namespace orbitmi {

// A tree over the normal scores of `given`, the sample's condition, which must have numbers.
//
// A test within groups of close rows is valid as far as x and y do not drift inside a group. In
// several dimensions groups are wide, so the trends of x and y are axes too, which makes
// groups thin in the directions that matter. The clearest steps of x and y divide the strata.
Tree<double> condition_tree(const Sample& sample, const Block& given, const Context& context);

// Rows that agree in the condition's labels and are close in its numbers: up to 16 in a group for
// one column of numbers, and 8 for more.
Partition close_strata(const Sample& sample, const Context& context);

}  // namespace orbitmi
