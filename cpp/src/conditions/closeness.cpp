#include "conditions/closeness.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>
#include <vector>

#include "columns/coordinates.hpp"
#include "conditions/steps.hpp"
#include "conditions/trend.hpp"

namespace orbitmi {
namespace {

using Values = Buffer<double>;

struct Fit {
  Values trend;  // centred, in units of the noise around it
  Values residual;
};

Fit standardized(Values trend, Values response) {
  const auto rows = static_cast<double>(trend.size());
  const double mean = std::accumulate(response.begin(), response.end(), 0.0) / rows;
  double total = 0;
  double noise = 0;
  for (std::size_t row = 0; row < trend.size(); ++row) {
    total += (response[row] - mean) * (response[row] - mean);
    response[row] -= trend[row];
    noise += response[row] * response[row];
  }
  // A fit that is nearly exact must not outweigh every other.
  const double scale = total > 0 ? std::sqrt(rows / std::max(noise, 0.01 * total)) : 0;
  for (double& value : trend) value = (value - mean) * scale;
  return {std::move(trend), std::move(response)};
}

// The trend of a column's mid-ranks. Levels may be codes in no meaningful order, so theirs give way
// to the values that the model predicts best (alternating conditional expectations).
Fit trend_of(const Column& column, const Trend& model, const Context& context) {
  constexpr int kRounds = 6;
  const Partition levels = column.levels(context);
  std::vector<double> score(levels.groups());
  for (Row level = 0; level < levels.groups(); ++level) {
    score[level] = column.kind() == Kind::nominal
                       ? levels.member(level)
                       : 0.5 * (column.level_start(level) + column.level_start(level + 1));
  }
  context.check();
  Values response(column.rows());
  for (int round = column.is_label() && levels.groups() > 2 ? kRounds : 0;; --round) {
    context.parallel_blocks(column.rows(), [&](std::size_t begin, std::size_t end) {
      for (auto row = static_cast<Row>(begin); row < end; ++row)
        response[row] = score[levels.group_of(row)];
    });
    Values fit = model.fit(response, context);
    if (round == 0) return standardized(std::move(fit), std::move(response));
    std::fill(score.begin(), score.end(), 0.0);
    for (Row row = 0; row < column.rows(); ++row) {
      score[levels.group_of(row)] += fit[row] / levels.size_at(row);
    }
  }
}

void find_steps(const Columns& given, const Values& residual, Steps& steps,
                const Context& context) {
  context.check();
  for (const Column* column : given) steps.search(*column, residual, context);
  // A jump whose sign turns with another column cancels out, unless the residual turns too.
  constexpr std::size_t kMostForPairs = 5;
  if (given.size() < 2 || given.size() > kMostForPairs) return;
  Values turned(residual.size());
  for (const Column* other : given) {
    const std::int32_t median = other->sorted_scores()[other->rows() / 2];
    context.parallel_blocks(turned.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        turned[row] = residual[row] * (other->scores()[row] < median ? -1 : 1);
      }
    });
    for (const Column* column : given) {
      if (column != other) steps.search(*column, turned, context);
    }
  }
}

}  // namespace

Tree<double> condition_tree(const Sample& sample, const Block& given, const Context& context) {
  // Weighs the trends against the columns. More neglects drift that they miss, as in the spread.
  constexpr double kStretch = 4;
  std::vector<Values> normal;
  std::vector<Axis<double>> axes;
  for (const Column* column : given.numbers) {
    const Coordinate<std::int32_t> scores = normal_scores(*column, context);
    Values& values = normal.emplace_back(sample.rows());
    for (Row row = 0; row < sample.rows(); ++row) values[row] = scores.value[row] / kNormalUnit;
    axes.push_back({values.data(), column->order()});
  }

  const Trend model(given.numbers, normal, context);
  Steps steps;
  std::deque<Column> trends;
  for (const Columns* tested : {&sample.x, &sample.y}) {
    for (const Column* column : *tested) {
      Fit fit = trend_of(*column, model, context);
      find_steps(given.numbers, fit.residual, steps, context);
      if (given.numbers.size() == 1) continue;
      for (double& value : fit.trend) value *= kStretch;
      const Column& trend =
          trends.emplace_back(fit.trend.data(), sample.rows(), 1, Kind::continuous, 0, context);
      steps.search(trend, fit.residual, context);
      axes.push_back({trend.values(), trend.order()});
    }
  }
  return {axes, steps.cut(given.labels, context), context};
}

Partition close_strata(const Sample& sample, const Context& context) {
  const Block given(sample.given, sample.rows(), context);
  if (given.numbers.empty()) return given.labels;
  const Row parts = given.numbers.size() == 1 ? 1 : 2;
  return condition_tree(sample, given, context).leaves(parts, context);
}

}  // namespace orbitmi
