#include "estimators/shuffled.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "conditions/serial.hpp"
#include "conditions/shuffler.hpp"
#include "estimators/knn.hpp"
#include "estimators/sparse.hpp"

namespace orbitmi {
namespace {

// The condition's labels, and the trends of x and y in place of its numbers.
Columns trends_of(const Sample& sample, const Fitted& fitted, std::deque<Column>& made,
                  const Context& context) {
  const Partition& strata = fitted.condition->strata;
  Buffer<double> values(sample.rows());
  for (Row row = 0; row < sample.rows(); ++row) values[row] = strata.group_of(row);
  Columns given{&made.emplace_back(values.data(), values.size(), 1, Kind::nominal, 0, context)};
  for (const Fit* fit : {fitted.x[0], fitted.y[0]}) {
    if (fit->drifts.empty()) continue;
    std::copy_n(fit->drifts[0].data(), values.size(), values.data());
    given.push_back(
        &made.emplace_back(values.data(), values.size(), 1, Kind::continuous, 0, context));
  }
  return given;
}

// Writes the estimate on the canonical sample, and then on each of its rearrangements.
void draw_estimates(const Sample& sample, const Options& options, const Shuffle& shuffle,
                    Search search, FitCache& cache, double* out, const Context& context) {
  if (sample.x.empty() || sample.y.empty() || shuffle.draws == 0) {
    return void(std::fill_n(out, 1 + shuffle.draws, estimate(sample, options, context).value));
  }
  if (const auto pair = SparsePair::of(sample, options);
      pair && shuffle.scheme == Scheme::permute) {
    const SparseEstimator estimator(*pair->y, options, context);
    out[0] = estimator.estimate(pair->x, context).value;
    return estimator.draw(pair->x, shuffle, out + 1, context);
  }
  const bool exact = options.method == Method::plugin || options.method == Method::chi2;
  const Context setup = context.sized_for(sample.rows());
  const Shuffler shuffler(sample, shuffle, exact, cache, setup);
  std::deque<Column> made;
  Sample searched = sample;
  if (const auto& fitted = shuffler.fitted();
      search == Search::trends && fitted && fitted->condition->moving > 2) {
    searched.given = trends_of(sample, *fitted, made, setup);
  }
  context.for_each_job(1 + shuffle.draws, sample.rows(), [&](std::size_t i, const Context& inner) {
    const Sample drawn = i == 0 ? searched.canonical(inner)
                                : shuffler.draw(shuffle.first_draw + i - 1, searched.given, inner);
    out[i] = estimate(drawn, options, inner).value;
  });
}

}  // namespace

std::vector<double> shuffled_estimates(const std::vector<Variables>& jobs, Options options,
                                       const Shuffle& shuffle, Search search, FitCache& cache,
                                       const Context& context) {
  check(options);
  options.describe_null = false;
  const std::size_t each = 1 + shuffle.draws;
  std::vector<double> values(jobs.size() * each);
  context.for_each_job(jobs.size(), rows_of(jobs) * each, [&](std::size_t i, const Context& inner) {
    const Sample sample = Sample(jobs[i], inner).canonical(inner);
    double* first = values.data() + i * each;
    // A statistic that is only compared with its own draws needs no window.
    const bool is_reported = search == Search::columns && shuffle.scheme != Scheme::permute;
    draw_estimates(sample, is_reported ? settle_rows(sample, options, inner) : options, shuffle,
                   search, cache, first, inner);
    const double bias = search == Search::columns ? sparse_label_bias(sample, options, inner) : 0;
    std::for_each(first, first + each, [&](double& value) { value -= bias; });
  });
  return values;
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
  std::vector<double> values(1 + shuffle.draws);
  FitCache cache;
  draw_estimates(sample, options, shuffle, Search::columns, cache, values.data(), context);
  return std::accumulate(values.begin() + 1, values.end(), 0.0) /
         static_cast<double>(shuffle.draws);
}

}  // namespace orbitmi
