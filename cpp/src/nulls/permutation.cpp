#include "orbitmi/permutation.hpp"

#include <algorithm>

#include "estimators/knn.hpp"
#include "runtime/random.hpp"

namespace orbitmi {

std::vector<double> null_draws(const std::vector<Variables>& jobs, const Options& options,
                               const Shuffle& shuffle, const Context& context) {
  check(options);
  std::vector<double> draws(jobs.size() * shuffle.draws);
  const std::size_t work = rows_of(jobs) * shuffle.draws;
  context.for_each_job(jobs.size(), work, [&](std::size_t job, const Context& inner) {
    const Sample sample = Sample(jobs[job], inner).canonical(inner);
    double* first = draws.data() + job * shuffle.draws;
    draw_estimates(sample, options, shuffle, first, inner);
    const double bias = sparse_label_bias(sample, options, inner);
    std::for_each(first, first + shuffle.draws, [&](double& draw) { draw -= bias; });
  });
  return draws;
}

}  // namespace orbitmi
