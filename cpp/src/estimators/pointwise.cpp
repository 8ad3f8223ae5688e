// An estimate as a term for each row (Lizier 2014).
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "conditions/serial.hpp"
#include "conditions/window.hpp"
#include "estimators/knn.hpp"
#include "orbitmi/series.hpp"

namespace orbitmi {
namespace {

// log p(x, y | z) - log p(x | z) - log p(y | z), with every column as labels.
void write_log_ratios(const Sample& sample, double* pointwise, const Context& context) {
  const Partition z = cross_levels(sample.given, Partition(sample.rows()), context);
  const Partition xz = cross_levels(sample.x, z, context);
  const Partition yz = cross_levels(sample.y, z, context);
  const Partition cells = cross_levels(sample.y, xz, context);
  context.parallel_blocks(sample.rows(), [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      pointwise[row] = std::log(static_cast<double>(cells.size_at(row)) * z.size_at(row) /
                                (static_cast<double>(xz.size_at(row)) * yz.size_at(row)));
    }
  });
}

// An estimate's corrections belong to no row in particular, so all rows share them.
void move_to_mean(double* pointwise, Row rows, double mean) {
  const double shift = mean - std::accumulate(pointwise, pointwise + rows, 0.0) / rows;
  std::for_each(pointwise, pointwise + rows, [shift](double& term) { term += shift; });
}

bool searches(const Sample& sample, const Options& options) {
  return options.method != Method::plugin && options.method != Method::chi2 && !sample.x.empty() &&
         !sample.y.empty() && has_numbers(sample);
}

}  // namespace

Estimate pointwise_estimate(const Sample& sample, const Options& options, const Context& context,
                            double* pointwise) {
  if (searches(sample, options)) return from_neighbours(sample, options, context, pointwise);
  const Estimate result = estimate(sample, options, context);
  write_log_ratios(sample, pointwise, context);
  move_to_mean(pointwise, sample.rows(), result.value);
  return result;
}

std::vector<double> pointwise_mutual_info(const Variables& variables, const Options& options,
                                          const Context& context) {
  if (options.method == Method::copula)
    throw std::invalid_argument("the copula estimate has no terms for rows");
  const double mean = mutual_info(variables, options, context).value;
  if (std::isnan(mean)) return {};
  const Context team = context.team_for(rows_of({variables}) * (1 + variables.given.size()));
  const Sample complete(variables, team);
  std::vector<double> pointwise(complete.rows());
  pointwise_estimate(complete.canonical(team), settle_rows(complete, options, team), team,
                     pointwise.data());
  move_to_mean(pointwise.data(), complete.rows(), mean);
  return pointwise;
}

}  // namespace orbitmi
