// Kozachenko and Leonenko's entropy estimator, within strata of labels.
#include <algorithm>
#include <cmath>
#include <deque>
#include <stdexcept>

#include "columns/sample.hpp"
#include "estimators/contingency.hpp"
#include "estimators/terms.hpp"
#include "orbitmi/estimate.hpp"
#include "runtime/random.hpp"
#include "search/space.hpp"

namespace orbitmi {
namespace {

// How many levels on each side describe a level's surroundings.
constexpr Row kAround = 3;

double level_value(const Column& column, Row level) {
  return column.ranked_value(column.level_start(level));
}

Row level_size(const Column& column, Row level) {
  return column.level_start(level + 1) - column.level_start(level);
}

// Rounding hid where in its step each tied value lay, so draw that anew. The step is the least
// gap nearby, since significant digits and float32 make it vary along the axis.
Column spread_over_steps(const Column& column, std::uint64_t salt, const Context& context) {
  const Row levels = column.level_count();
  // Centring frees the low bits of values with a large offset.
  const double centre = column.ranked_value(column.rows() / 2);
  const auto at = [&](Row level) { return level_value(column, level) - centre; };
  Buffer<double> values(column.rows());
  Random random(mix(column.key(), salt));
  context.serial_blocks(levels, [&](std::size_t first, std::size_t last) {
    for (auto level = static_cast<Row>(first); level < last; ++level) {
      double step = 0;
      if (level_size(column, level) > 1) {
        step = HUGE_VAL;
        const Row end = std::min(level + kAround, levels - 1);
        for (Row i = level - std::min(level, kAround); i < end; ++i)
          step = std::min(step, at(i + 1) - at(i));
      }
      const double value = at(level);
      for (Row i = column.level_start(level); i < column.level_start(level + 1); ++i) {
        values[column.order()[i]] = value + step * (random.uniform() - 0.5);
      }
    }
  });
  return {values.data(), values.size(), 1, Kind::continuous, 0, context};
}

// Kozachenko and Leonenko's psi(n) - psi(k) + d log(2 epsilon), with each stratum's own n. A
// stratum of one row says nothing about spread, so it takes the mean of the others.
double within_strata(const Coordinates<double>& coordinates, const Partition& strata, int k,
                     const Context& context) {
  Space<double> space({&coordinates}, strata, context);
  if (space.dims() > 1) space.build_tree(context);
  const Buffer<double> epsilon = space.kth_distance(k, nullptr);
  const Row rows = strata.rows();
  Row used = rows;
  Terms counts;
  const Digamma psi;
  for (Row stratum = 0; stratum < strata.groups(); ++stratum) {
    const Row size = strata.size(stratum);
    if (size == 1) --used;
    if (size > 1) counts.add(psi(size) - psi(std::min<Row>(k, size - 1)), size);
  }
  const Terms logs = sum_over_rows(rows, false, context, [&](Row row) -> Nats {
    using Limits = std::numeric_limits<double>;
    if (strata.size_at(row) == 1) return 0;
    return to_fixed(std::log(std::clamp(epsilon[row], Limits::denorm_min(), Limits::max())));
  });
  const auto dims = static_cast<double>(coordinates.size());
  return (counts.sum() + dims * logs.sum()) / used + dims * std::log(2.0);
}

// The column in units of exp(log_unit), about its median.
Coordinate<double> in_units(const Column& column, double log_unit) {
  // In two steps, since the unit itself may not fit a double.
  const double half = std::exp(-log_unit / 2);
  const double median = column.ranked_value(column.rows() / 2) / 2;
  constexpr double kLargest = std::numeric_limits<double>::max() / 2;
  Buffer<double> values(column.rows());
  std::transform(column.values(), column.values() + column.rows(), values.begin(), [&](double v) {
    return std::clamp((v / 2 - median) * half * half * 2, -kLargest, kLargest);
  });
  const double* data = values.data();
  return {&column, std::move(values), data};
}

}  // namespace

// On a grid the counts change smoothly from one level to the next, or else all levels are few.
Row find_point_mass(const Column& column) {
  constexpr Row kTimesAsCommon = 20;
  const Row levels = column.level_count();
  if (column.largest_level() < kTimesAsCommon || levels <= 4 * kAround) return kNoRow;
  for (Row level = 0; level < levels; ++level) {
    if (level_size(column, level) < kTimesAsCommon) continue;
    Row around = 0;
    const Row end = std::min(level + kAround + 1, levels);
    for (Row other = level - std::min(level, kAround); other < end; ++other) {
      if (other != level) around = std::max(around, level_size(column, other));
    }
    if (level_size(column, level) >= kTimesAsCommon * around) {
      return column.order()[column.level_start(level)];
    }
  }
  return kNoRow;
}

double entropy(const Columns& columns, int k, const Context& context) {
  if (k < 1 || k > kMaxK) throw std::invalid_argument("k is outside the limits");
  const Sample complete({columns, {}, {}}, context);
  const Row rows = complete.rows();
  if (rows == 0) return std::numeric_limits<double>::quiet_NaN();
  const Context team = context.team_for(rows * columns.size());
  Columns varying;
  std::copy_if(complete.x.begin(), complete.x.end(), std::back_inserter(varying),
               [](const Column* column) { return column->level_count() > 1; });
  const Block block(varying, rows, team);
  if (block.numbers.empty()) return shannon_entropy(block.labels);

  std::deque<Column> spread;
  Coordinates<double> coordinates;
  double log_units = 0;
  std::vector<std::uint64_t> keys;
  for (const Column* column : block.numbers) {
    if (find_point_mass(*column) != kNoRow)
      throw std::invalid_argument("a column has a point mass");
    const std::uint64_t twins = std::count(keys.begin(), keys.end(), column->key());
    keys.push_back(column->key());
    if (column->tied()) {
      column = &spread.emplace_back(spread_over_steps(*column, twins, team));
    }
    Coordinates<double> alone;
    alone.push_back(real_values(*column, false, false, team));
    const double own = within_strata(alone, block.labels, k, team);
    if (block.numbers.size() == 1 || std::isnan(own)) return shannon_entropy(block.labels) + own;
    // Each column is measured in its own effective width, exp(entropy). Then no choice of units,
    // and no outlier, lets one column's distances hide another's.
    coordinates.push_back(in_units(*column, own));
    log_units += own;
  }
  return shannon_entropy(block.labels) + log_units +
         within_strata(coordinates, block.labels, k, team);
}

}  // namespace orbitmi
