// What an estimator gives by chance.
#include <algorithm>
#include <numeric>

#include "conditions/shuffler.hpp"
#include "estimators/knn.hpp"

namespace orbitmi {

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

}  // namespace orbitmi
