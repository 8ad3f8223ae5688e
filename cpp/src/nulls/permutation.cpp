#include "orbitmi/permutation.hpp"

#include <algorithm>

#include "estimators/knn.hpp"
#include "estimators/shuffled.hpp"
#include "runtime/random.hpp"

namespace orbitmi {

std::vector<double> null_draws(const std::vector<Variables>& jobs, const Options& options,
                               const Shuffle& shuffle, const Context& context) {
  FitCache cache;
  return shuffled_estimates(jobs, options, shuffle, Search::columns, cache, context);
}

}  // namespace orbitmi
