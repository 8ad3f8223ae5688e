#include "tables/counted.hpp"

#include <numeric>
#include <utility>

#include "columns/coordinates.hpp"

namespace orbitmi {
namespace {

// The values, with the `extreme` least and greatest pulled in to the next.
Marginal::Scale clipped_scale(const ValueCounts& levels, const std::vector<Row>& ends,
                              Row extreme) {
  const auto at = [&](Row position) {
    return levels.values[std::ranges::upper_bound(ends, position) - ends.begin()];
  };
  const Row rows = ends.back();
  const double low = at(extreme);
  const double high = at(rows - 1 - extreme);
  const double unit = unit_scale(low, high);
  const double median = at(rows / 2) * unit;
  Marginal::Scale scale{levels.values};
  double sum = 0;
  for (std::size_t level = 0; level < ends.size(); ++level) {
    scale.of_level[level] = std::clamp(levels.values[level], low, high) * unit - median;
    sum += scale.of_level[level] * levels.sizes[level];
  }
  for (std::size_t level = 0; level < ends.size(); ++level) {
    const double value = scale.of_level[level] -= sum / rows;
    scale.squares += value * value * levels.sizes[level];
  }
  return scale;
}

}  // namespace

Marginal::Marginal(ValueCounts column) : levels(std::move(column)) {
  std::vector<Row> ends(levels.sizes.size());
  if (ends.size() < 2) return;
  std::partial_sum(levels.sizes.begin(), levels.sizes.end(), ends.begin());
  ranks.of_level.resize(ends.size());
  shape = rank_levels(
      static_cast<Row>(ends.size()), [&](Row level) { return level == 0 ? 0 : ends[level - 1]; },
      [&](Row level, std::int32_t rank) { ranks.of_level[level] = rank; });
  ranks.squares = shape.squares;
  if (levels.kind == Kind::nominal) return;
  values = clipped_scale(levels, ends, 0);
  clipped = clipped_scale(levels, ends, extreme_rows(ends.back()));
}

Correlation correlate(const Marginal& x, const Marginal& y, std::span<const Cell> cells, Row base) {
  const auto x_levels = static_cast<Row>(x.levels.sizes.size());
  const auto y_levels = static_cast<Row>(y.levels.sizes.size());
  Correlation result;
  if (x_levels <= 1 || y_levels <= 1) return result;

  const bool x_unordered = is_unordered(x.levels.kind, x_levels);
  const bool y_unordered = is_unordered(y.levels.kind, y_levels);
  if (x_unordered && y_unordered) return result;
  if (x_unordered) {
    std::vector<double> sums(x_levels);
    for (const Cell& cell : cells) {
      const double sum = cell.count * y.ranks.of_level[cell.y];
      sums[cell.x] += sum;
      sums[base] -= sum;
    }
    test_kruskal_wallis(y.shape, sums, [&](Row level) { return x.levels.sizes[level]; }, result);
    return result;
  }
  if (y_unordered) {
    const std::vector<double>& rank = x.ranks.of_level;
    std::vector<double> sums(y.levels.sizes.begin(), y.levels.sizes.end());
    for (double& sum : sums) sum *= rank[base];
    for (const Cell& cell : cells) sums[cell.y] += cell.count * (rank[cell.x] - rank[base]);
    test_kruskal_wallis(x.shape, sums, [&](Row level) { return y.levels.sizes[level]; }, result);
    return result;
  }

  // Since y sums to 0, any level of x may serve as its origin.
  const auto products = [&](const Marginal::Scale& u, const Marginal::Scale& v) {
    double xy = 0;
    for (const Cell& cell : cells) {
      xy += cell.count * (u.of_level[cell.x] - u.of_level[base]) * v.of_level[cell.y];
    }
    return Products{u.squares, v.squares, xy, u.squares * v.squares / (x.shape.rows - 1)};
  };
  const Products of_ranks = products(x.ranks, y.ranks);
  test_spearman(x.shape, y.shape, of_ranks, result);
  if (x.levels.kind == Kind::nominal || y.levels.kind == Kind::nominal) return result;
  result.spearman = of_ranks.correlation();
  result.pearson = products(x.values, y.values).correlation();
  result.clipped_pearson = products(x.clipped, y.clipped).correlation();
  return result;
}

}  // namespace orbitmi
