// The default estimate where there are too many columns for neighbours alone.
#pragma once

#include "columns/sample.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

// Whether the default method takes this route. The sample is canonical.
bool has_many_columns(const Sample& sample, const Options& options, const Context& context);

// `options.rows` is settled.
Estimate many_columns(const Sample& sample, const Options& options, const Context& context);

}  // namespace orbitmi
