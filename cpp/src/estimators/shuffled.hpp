// What an estimator gives by chance.
#pragma once

#include <cstdint>
#include <vector>

#include "conditions/fitted.hpp"
#include "orbitmi/permutation.hpp"

namespace orbitmi {

// What an estimate holds fixed of a condition with three or more numbers.
enum class Search : std::uint8_t { columns, trends };

// As null_draws.
std::vector<double> shuffled_estimates(const std::vector<Variables>& jobs, Options options,
                                       const Shuffle& shuffle, Search search, FitCache& cache,
                                       const Context& context);

}  // namespace orbitmi
