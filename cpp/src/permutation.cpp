#include "orbitmi/permutation.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "knn.hpp"
#include "shuffler.hpp"

namespace orbitmi {
namespace {

void draw_estimates(const Sample& sample, Options options, const Shuffle& shuffle, double* draws,
                    const Context& context) {
  if (sample.x.empty() || sample.y.empty()) return void(std::fill_n(draws, shuffle.draws, 0.0));
  options.describe_null = false;
  const bool exact = options.method == Method::plugin || options.method == Method::chi2;
  const Shuffler shuffler(sample, shuffle, exact, context.sized_for(sample.rows()));
  context.for_each_job(shuffle.draws, sample.rows(), [&](std::size_t i, const Context& inner) {
    const Buffer<Row> source = shuffler.draw(shuffle.first_draw + i, inner);
    draws[i] = estimate(sample.with_x_from(source, inner).canonical(inner), options, inner).value;
  });
}

}  // namespace

// Like a plug-in estimate, the term of a rare combination of labels is biased up. How far depends
// on how the labels follow the condition, so shuffles measure it.
double sparse_label_bias(const Sample& sample, const Options& options, const Context& context) {
  const auto has_label = [](const Columns& columns) {
    return std::any_of(columns.begin(), columns.end(),
                       [](const Column* c) { return c->is_label(); });
  };
  if (options.method != Method::automatic || options.transform != Transform::rank ||
      !has_label(sample.x) || !has_label(sample.y)) {
    return 0;
  }
  const KnnProblem problem(sample, options, context);
  if (problem.x.numbers.size() + problem.y.numbers.size() + problem.z.numbers.size() == 0) return 0;
  Row in_rare = 0;
  for (Row cell = 0; cell < problem.xyz.groups(); ++cell) {
    if (problem.xyz.size(cell) <= 3) in_rare += problem.xyz.size(cell);
  }
  if (in_rare <= sample.rows() / 50) return 0;

  Shuffle shuffle;
  shuffle.seed = sample.x[0]->key();
  shuffle.draws = 8;
  shuffle.neighbours = 20;
  std::vector<double> draws(shuffle.draws);
  draw_estimates(sample, options, shuffle, draws.data(), context);
  return std::accumulate(draws.begin(), draws.end(), 0.0) / static_cast<double>(draws.size());
}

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
