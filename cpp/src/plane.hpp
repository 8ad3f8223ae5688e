// The tree's count on two axes, in a time that does not grow with the counts.
#pragma once

#include "line.hpp"

namespace orbitmi {

// For each row, how many rows lie in both of its windows.
Buffer<Row> count_in_both(const Windows& along, const Windows& across, const Context& context);

}  // namespace orbitmi
