// How many rows on each side a neighbour search must pass over.
#pragma once

#include "columns/sample.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// Whether any column is continuous.
bool has_numbers(const Variables& sample);

// The options' window, or what "automatic" means for this sample.
Row window_for(const Sample& sample, const Options& options, const Context& context);

}  // namespace orbitmi
