// Which rows are independent of each other, and so which score tests a sample gets.
#include "orbitmi/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "conditions/serial.hpp"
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

ResidualScore score_of(const Variables& variables, bool series, FitCache& cache,
                       const Context& context) {
  Sample complete(variables, context);
  std::vector<Row> runs{0, complete.rows()};
  const bool grouped = complete.groups != nullptr;
  if (grouped) complete = by_group(complete, series, runs, context);
  const Sample sample = complete.canonical(context);
  if (sample.x.empty() || sample.y.empty()) return {.doubt = 1};
  const auto test = [&](const Timeline& timeline, const std::vector<Row>& units) {
    return score_test(Fitted(sample, timeline, complete.y, cache, context), units, context);
  };
  if (!series && !grouped) return test({}, {});

  // What each row adds to its past is nearly independent of what other rows add.
  const bool enough_groups = runs.size() > kLeastUnits;
  const ResidualScore of_news =
      test(Timeline(runs),
           runs.size() > 4 * kLeastUnits ? runs : pieces_of(runs, std::cbrt(sample.rows())));
  // That misses what differs only between groups, or follows a column that sorts the rows. There
  // the rows stay as they are, in units that are long enough to be independent.
  const auto sorts = [&](const Column* column) { return is_sort_key(*column, context); };
  const bool sorted =
      !grouped && (std::ranges::any_of(sample.x, sorts) || std::ranges::any_of(sample.y, sorts));
  if (!enough_groups && !sorted) return of_news;
  ResidualScore score =
      test({}, grouped ? runs : pieces_of(runs, sample.rows() / (2.0 * kLeastUnits)));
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
