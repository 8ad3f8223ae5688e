// Which rows are independent of each other, and so which score tests a sample gets.
#include "orbitmi/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "estimators/shuffled.hpp"
#include "nulls/memory.hpp"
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

ResidualScore score_of(const Variables& variables, bool series, FitCache& cache,
                       const Context& context) {
  Sample complete(variables, context);
  std::vector<Row> runs{0, complete.rows()};
  const bool grouped = complete.groups != nullptr;
  if (grouped) complete = by_group(complete, series, runs, context);
  const Sample sample = complete.canonical(context, Codes::as_numbers);
  if (sample.x.empty() || sample.y.empty()) return {.doubt = 1};
  const auto fitted_with = [&](const Timeline& timeline) {
    return Fitted(sample, timeline, complete.y, cache, context);
  };
  if (!series && !grouped) return score_test(fitted_with({}), {}, context);

  // What each row adds to its past is nearly independent of what other rows add.
  const Units short_units{
      runs.size() > 4 * kLeastUnits ? runs : pieces_of(runs, std::cbrt(sample.rows()))};
  const ResidualScore of_news = score_test(fitted_with(Timeline(runs)), short_units, context);

  if (grouped && runs.size() <= kLeastUnits) return of_news;

  // That misses what differs only between groups, or changes only slowly, as the column that a
  // table is sorted by does. So the rows are also tested as they are, where that can be valid.
  constexpr double kNewsShare = 0.6;
  ResidualScore score = of_news;
  score.pvalue = std::min(of_news.pvalue / kNewsShare, 1.0);
  score.linear_pvalue = std::min(of_news.linear_pvalue / kNewsShare, 1.0);
  if (score.linear_pvalue < 1e-10) return score;
  const Fitted fitted = fitted_with({});
  const std::optional<Units> units = grouped ? Units{runs} : plain_units(fitted, context);
  if (!units) return score;
  const ResidualScore whole = score_test(fitted, *units, context);
  score.pvalue = std::min(score.pvalue, whole.pvalue / (1 - kNewsShare));
  score.linear_pvalue = std::min(score.linear_pvalue, whole.linear_pvalue / (1 - kNewsShare));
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
