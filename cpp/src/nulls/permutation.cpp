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

std::vector<double> part_estimates(const Variables& variables, const Options& options,
                                   int most_parts, std::uint64_t seed, const Context& context) {
  check(options);
  const Sample sample(variables, context);
  const std::size_t rows = sample.rows();
  std::vector<double> estimates;
  for (int split = 2; split <= most_parts; ++split) {
    const auto parts = static_cast<std::size_t>(split);
    Buffer<Row> shuffled = Partition(sample.rows()).arrange(nullptr, context);
    Random(mix(seed, parts)).shuffle(shuffled.data(), sample.rows(), context);
    const std::size_t first = estimates.size();
    estimates.resize(first + parts);
    context.for_each_job(parts, rows / parts, [&](std::size_t part, const Context& inner) {
      const std::size_t begin = rows * part / parts;
      Buffer<Row> chosen(rows * (part + 1) / parts - begin);
      std::copy_n(shuffled.data() + begin, chosen.size(), chosen.data());
      estimates[first + part] = mutual_info(sample.take(chosen, inner), options, inner).value;
    });
  }
  return estimates;
}

}  // namespace orbitmi
