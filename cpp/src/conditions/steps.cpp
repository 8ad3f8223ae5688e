#include "conditions/steps.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace orbitmi {
namespace {

// A needless cut costs only a few neighbours, so chance may pass this now and then.
constexpr double kLeastEvidence = 14;
constexpr Row kLeastSide = 5;
constexpr Row kRowsPerStratum = 32;
constexpr std::size_t kMostSteps = 24;

// The rows on each side that a jump is measured from.
Row reach_of(Row rows) { return static_cast<Row>(2 * std::sqrt(rows)); }

}  // namespace

void Steps::search(const Column& column, const Buffer<double>& residual, const Context& context) {
  const Row rows = column.rows();
  const Row reach = reach_of(rows);
  Buffer<double> sum(rows + 1);
  Buffer<double> squares(rows + 1);
  sum[0] = squares[0] = 0;
  context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
    double total = sum[begin];
    double total_squares = squares[begin];
    for (std::size_t i = begin; i < end; ++i) {
      const double value = residual[column.order()[i]];
      sum[i + 1] = total += value;
      squares[i + 1] = total_squares += value * value;
    }
  });

  // Where the variable is constant, the residual is the trend's own smooth error.
  const double least_variance = 0.1 * squares[rows] / rows;
  const std::size_t earlier = found_.size();
  context.serial_blocks(column.level_count(), [&](std::size_t first, std::size_t last) {
    for (auto level = static_cast<Row>(first); level < last; ++level) {
      const Row at = column.level_start(level);
      const Row below = std::min(at, reach);
      const Row above = std::min(rows - at, reach);
      if (std::min(below, above) < kLeastSide) continue;
      const double low = (sum[at] - sum[at - below]) / below;
      const double high = (sum[at + above] - sum[at]) / above;
      const double within =
          squares[at + above] - squares[at - below] - low * low * below - high * high * above;
      const double between = (high - low) * (high - low) * below * above;
      const double noise = std::max(within, least_variance * (below + above));
      if (between <= kLeastEvidence * noise || noise <= 0) continue;
      // Nearby positions see the same step.
      const Step step{between / noise, &column, at};
      if (found_.size() == earlier || at - found_.back().position > reach / 2) {
        found_.push_back(step);
      } else if (step.evidence > found_.back().evidence) {
        found_.back() = step;
      }
    }
  });
}

Partition Steps::cut(Partition strata, const Context& context) {
  const auto rank = [](const Step& s) {
    return std::tuple(-s.evidence, s.position, s.column->key());
  };
  std::sort(found_.begin(), found_.end(),
            [&](const Step& a, const Step& b) { return rank(a) < rank(b); });
  found_.resize(std::min(found_.size(), kMostSteps));
  const Row rows = strata.rows();
  for (const Step& step : found_) {
    const std::int32_t* scores = step.column->scores();
    const std::int32_t least_above = step.column->sorted_scores()[step.position];
    Buffer<Row> side(rows);
    context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row)
        side[row] = scores[row] >= least_above ? 1 : 0;
    });
    Partition finer = strata.cross(Partition::from_codes(std::move(side), 2, context), context);
    if (finer.groups() > rows / kRowsPerStratum) break;
    strata = std::move(finer);
  }
  return strata;
}

}  // namespace orbitmi
