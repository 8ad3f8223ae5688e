#include "closeness.hpp"

#include <algorithm>
#include <vector>

#include "coordinates.hpp"
#include "sort.hpp"
#include "trend.hpp"

namespace orbitmi {
namespace {

using Values = Buffer<double>;

// The trend of a column's mid-ranks. Levels may be codes in no meaningful order, so theirs give way
// to the values that the model predicts best (alternating conditional expectations).
Values trend_of(const Column& column, const Trend& model, const Context& context) {
  constexpr int kRounds = 6;
  const Partition levels = column.levels(context);
  std::vector<double> score(levels.groups());
  for (Row level = 0; level < levels.groups(); ++level) {
    score[level] = column.kind() == Kind::nominal
                       ? levels.member(level)
                       : 0.5 * (column.level_start(level) + column.level_start(level + 1));
  }
  Values response(column.rows());
  for (int round = column.is_label() && levels.groups() > 2 ? kRounds : 0;; --round) {
    for (Row row = 0; row < column.rows(); ++row) response[row] = score[levels.group_of(row)];
    Values fit = model.fit(response, context);
    if (round == 0) return fit;
    std::fill(score.begin(), score.end(), 0.0);
    for (Row row = 0; row < column.rows(); ++row) {
      score[levels.group_of(row)] += fit[row] / levels.size_at(row);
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
  if (axes.size() == 1) return {axes, given.labels, context};

  const Trend model(given.numbers, normal, context);
  std::vector<Values> fits;
  std::vector<Buffer<Row>> orders;
  for (const Columns* tested : {&sample.x, &sample.y}) {
    for (const Column* column : *tested) {
      Values& fit = fits.emplace_back(trend_of(*column, model, context));
      for (double& value : fit) value *= kStretch;
      Buffer<Row>& order = orders.emplace_back(sort_rows(fit, context));
      for (Row& row : order) row &= ~kTiedBit;
      axes.push_back({fit.data(), order.data()});
    }
  }
  return {axes, given.labels, context};
}

Partition close_strata(const Sample& sample, const Context& context) {
  const Block given(sample.given, sample.rows(), context);
  if (given.numbers.empty()) return given.labels;
  const Row parts = given.numbers.size() == 1 ? 1 : 2;
  return condition_tree(sample, given, context).leaves(parts, context);
}

}  // namespace orbitmi
