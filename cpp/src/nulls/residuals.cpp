// Which rows are independent of each other, and so which score tests a sample gets.
#include "orbitmi/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conditions/serial.hpp"
#include "conditions/stepwise.hpp"
#include "estimators/shuffled.hpp"
#include "nulls/score.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// With fewer units, their sums cannot show their own variance.
constexpr std::size_t kLeastUnits = 12;

// Each run in pieces of about `size` rows.
std::vector<Row> pieces_of(const std::vector<Row>& runs, double size) {
  std::vector<Row> starts;
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    const std::uint64_t rows = runs[run + 1] - runs[run];
    const auto count = static_cast<std::uint64_t>(std::max(static_cast<double>(rows) / size, 1.0));
    for (std::uint64_t i = 0; i < count; ++i)
      starts.push_back(runs[run] + static_cast<Row>(rows * i / count));
  }
  starts.push_back(runs.back());
  return starts;
}

// Group after group. An order that carries no dependence may still be that of x or y, and gives way
// to a random one.
Sample by_group(const Sample& sample, bool series, std::vector<Row>& starts,
                const Context& context) {
  const Partition groups = sample.groups->levels(context);
  starts = groups.starts();
  Buffer<Row> rows = groups.arrange(nullptr, context);
  Random random(sample.rows());
  for (Row group = 0; !series && group < groups.groups(); ++group) {
    random.shuffle(&rows[starts[group]], groups.size(group), context);
  }
  return sample.take(rows, context);
}

// Long blocks of a series that wanders are still alike. This is how much that adds to the variance
// of a sum, judging by what the key's block means leave of the other variable's.
double wandering(const Fits& key, const Fits& other, const std::vector<Row>& blocks,
                 const Context& context) {
  const std::size_t count = blocks.size() - 1;
  const auto block_means = [&](const Dense& feature) {
    Dense means(count);
    for (std::size_t i = 0; i < count; ++i) {
      means[i] = static_cast<float>(
          std::accumulate(feature.data() + blocks[i], feature.data() + blocks[i + 1], 0.0) /
          (blocks[i + 1] - blocks[i]));
    }
    return means;
  };
  if (key[0]->features.empty() || other[0]->features.empty()) return 1;
  std::vector<Dense> regressors;
  for (std::size_t i = 0; i < std::max<std::size_t>(key[0]->leading, 1); ++i) {
    regressors.push_back(block_means(key[0]->features[i]));
  }
  const Dense means = block_means(other[0]->features[0]);
  const DenseView view = view_of(regressors);
  const Dense left = residual_of(means, view, least_squares(view, means, context));
  const double squares = dot(left.data(), left.data(), count);
  if (!(squares > 0)) return 1;
  const double alike =
      std::inner_product(left.data() + 1, left.data() + count, left.data(), 0.0) / squares;
  // The estimate falls short by about this much (Kendall 1954).
  const double memory = std::clamp(alike + (1 + 4 * alike) / static_cast<double>(count), 0.0, 0.95);
  return (1 + memory) / (1 - memory);
}

ResidualScore score_of(const Variables& variables, bool series, FitCache& cache,
                       const Context& context) {
  Sample complete(variables, context);
  std::vector<Row> runs{0, complete.rows()};
  const bool grouped = complete.groups != nullptr;
  if (grouped) complete = by_group(complete, series, runs, context);
  const Sample sample = complete.canonical(context);
  if (sample.x.empty() || sample.y.empty()) return {.doubt = 1};
  const auto fitted_with = [&](const Timeline& timeline) {
    return Fitted(sample, timeline, complete.y, cache, context);
  };
  if (!series && !grouped) return score_test(fitted_with({}), {}, context);

  // What each row adds to its past is nearly independent of what other rows add.
  const Units short_units{
      runs.size() > 4 * kLeastUnits ? runs : pieces_of(runs, std::cbrt(sample.rows()))};
  const ResidualScore of_news = score_test(fitted_with(Timeline(runs)), short_units, context);

  // That misses what differs only between groups, or follows a column that sorts the rows. There
  // the rows stay as they are, in units that are long enough to be independent.
  const auto sorts = [&](const Columns& columns) {
    return !grouped && columns.size() == 1 && is_sort_key(*columns[0], context);
  };
  const bool x_sorts = sorts(sample.x);
  if (runs.size() <= kLeastUnits && !x_sorts && !sorts(sample.y)) return of_news;
  const Fitted fitted = fitted_with({});
  Units long_units{runs};
  if (!grouped) {
    long_units.starts = pieces_of(runs, std::max(sample.rows() / (2.0 * kLeastUnits), 1.0));
    long_units.inflation = x_sorts ? wandering(fitted.x, fitted.y, long_units.starts, context)
                                   : wandering(fitted.y, fitted.x, long_units.starts, context);
  }
  ResidualScore score = score_test(fitted, long_units, context);
  score.pvalue = std::min(2 * std::min(score.pvalue, of_news.pvalue), 1.0);
  score.linear_pvalue = std::min(2 * std::min(score.linear_pvalue, of_news.linear_pvalue), 1.0);
  return score;
}

}  // namespace

ResidualTest::ResidualTest() : cache_(std::make_shared<FitCache>()) {}

std::vector<ResidualScore> ResidualTest::scores(const std::vector<Variables>& jobs, bool series,
                                                const Context& context) const {
  std::vector<ResidualScore> scores(jobs.size());
  context.for_each_job(jobs.size(), 4 * std::size_t{rows_of(jobs)},
                       [&](std::size_t i, const Context& inner) {
                         scores[i] = score_of(jobs[i], series, *cache_, inner);
                       });
  return scores;
}

std::vector<double> ResidualTest::draws(const std::vector<Variables>& jobs, const Options& options,
                                        const Shuffle& shuffle, const Context& context) const {
  return shuffled_estimates(jobs, options, shuffle, Search::trends, *cache_, context);
}

}  // namespace orbitmi
