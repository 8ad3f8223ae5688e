// Which estimator fits a sample.
#include "orbitmi/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "conditions/serial.hpp"
#include "estimators/blocks/blocks.hpp"
#include "estimators/contingency.hpp"
#include "estimators/copula.hpp"
#include "estimators/knn.hpp"
#include "estimators/sparse.hpp"

namespace orbitmi {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Columns numbers_of(const Sample& sample) {
  Columns numbers;
  for (const Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    std::copy_if(columns->begin(), columns->end(), std::back_inserter(numbers),
                 [](const Column* column) { return !column->is_label(); });
  }
  return numbers;
}

void check_lnc(const Sample& sample, const Options& options) {
  const std::size_t dims = sample.x.size() + sample.y.size();
  if (!sample.given.empty() || numbers_of(sample).size() < dims) {
    throw std::invalid_argument("LNC takes continuous columns and no condition");
  }
  if (dims > kMaxLncDims || static_cast<std::size_t>(options.k) <= dims) {
    throw std::invalid_argument("LNC's k must exceed its number of columns, within the limits");
  }
}

}  // namespace

bool mostly_distinct(const Column& column) {
  const double rows = column.rows();
  return column.level_count() > rows / 2 && column.largest_level() < rows / 4;
}

// Under independence the terms have mean 0. Nearby rows share neighbours, so the variance of their
// sum is a multiple of the sum of their squares. In simulation that multiple stays below 1.8, or
// below 2.6 where rows share a cell or a small class, and so the very same neighbours.
// bench/calibration.py checks the p-values that follow.
void describe_null(const Terms& terms, double k, bool shared, Estimate& result) {
  const double rows = result.rows;
  // Dependence inflates the squares, whose mean under independence is at most trigamma(k).
  const double trigamma = 1 / k + 1 / (2 * k * k) + 1 / (6 * k * k * k);
  const double variance =
      shared ? 2.6 * terms.squares() : 1.8 * std::min(terms.squares(), trigamma * rows);
  result.null_sd = std::sqrt(variance) / rows;
  const double carrying_rows = terms.squares() * terms.squares() / terms.fourths();
  result.null_skew = std::sqrt(k / carrying_rows);
  result.null_is_rough = is_rough(carrying_rows, k);
}

Estimate estimate(const Sample& sample, const Options& options, const Context& context) {
  const Row rows = sample.rows();
  if (sample.x.empty() || sample.y.empty()) return {rows > 0 ? 0 : kNaN, rows};
  if (options.method == Method::copula) return copula(sample, options.describe_null, context);
  const bool tabulate = options.method == Method::plugin || options.method == Method::chi2;
  if (!tabulate && !numbers_of(sample).empty()) {
    if (options.method == Method::lnc) {
      check_lnc(sample, options);
      if (rows <= static_cast<Row>(options.k)) return {kNaN, rows};
    }
    if (const auto pair = SparsePair::of(sample, options)) {
      return SparseEstimator(*pair->y, options, context).estimate(pair->x, context);
    }
    return from_neighbours(sample, options, context);
  }
  const Contingency table(sample, context);
  if (!tabulate) return table.adjusted_information(options.describe_null);
  return {options.method == Method::chi2 ? table.chi2(false) / (2.0 * rows) : table.information(),
          rows};
}

void check(const Options& options) {
  if (options.k < 1 || options.k > kMaxK) throw std::invalid_argument("k is outside the limits");
}

Estimate mutual_info(const Variables& variables, const Options& options, const Context& context) {
  check(options);
  if (variables.y.empty()) throw std::invalid_argument("y has no columns");
  const Context team = context.team_for(rows_of({variables}) * (1 + variables.given.size()));
  const Sample complete(variables, team);
  const Sample sample = complete.canonical(team);
  const bool searches = options.method != Method::plugin && options.method != Method::chi2 &&
                        options.method != Method::copula && !sample.x.empty() &&
                        !sample.y.empty() && !numbers_of(sample).empty();
  if (searches && sample.rows() <= static_cast<Row>(options.k)) return {kNaN, sample.rows()};
  const Options settled = settle_rows(complete, options, team);
  const bool many = has_many_columns(sample, settled, team);
  Estimate result = many ? many_columns(sample, settled, team) : estimate(sample, settled, team);
  if (searches && !many) result.value -= sparse_label_bias(sample, settled, team);
  result.series = settled.rows == RowOrder::series;
  return result;
}

std::vector<Estimate> mutual_info(const std::vector<Variables>& jobs, const Options& options,
                                  const Context& context) {
  std::vector<Estimate> estimates(jobs.size());
  context.for_each_job(jobs.size(), rows_of(jobs), [&](std::size_t i, const Context& inner) {
    estimates[i] = mutual_info(jobs[i], options, inner);
  });
  return estimates;
}

}  // namespace orbitmi
