// A quick look at every pair of columns, for dependence that neither shows alone.
#include "estimators/terms.hpp"
#include "tables/bin_tables.hpp"

namespace orbitmi {
namespace {

struct GSquared {
  double statistic;
  double df;
};

// For counts of [level][target level].
GSquared g_squared(const std::vector<Row>& counts, std::size_t width) {
  const NLogN n_log_n;
  std::vector<Row> columns(width, 0);
  double sum = 0;
  double filled_rows = 0;
  Row total = 0;
  for (std::size_t first = 0; first < counts.size(); first += width) {
    Row row = 0;
    for (std::size_t i = 0; i < width; ++i) {
      sum += n_log_n(counts[first + i]);
      row += counts[first + i];
      columns[i] += counts[first + i];
    }
    sum -= n_log_n(row);
    filled_rows += row > 0 ? 1 : 0;
    total += row;
  }
  double filled_columns = 0;
  for (const Row column : columns) {
    sum -= n_log_n(column);
    filled_columns += column > 0 ? 1 : 0;
  }
  return {2 * (sum + n_log_n(total)), (filled_rows - 1) * (filled_columns - 1)};
}

}  // namespace

std::vector<Interaction> interactions(const std::vector<Coded>& columns, Coded target, Row rows,
                                      const Context& context) {
  constexpr int kMostLevels = 255;
  const auto checked = [&](const Coded& column) {
    if (column.levels > kMostLevels) throw std::invalid_argument("a column has too many bins");
    return Levels(column, rows);
  };
  const Levels y = checked(target);
  std::vector<Levels> levels;
  std::vector<GSquared> alone;
  for (const Coded& column : columns) {
    context.check();
    levels.push_back(checked(column));
    alone.push_back(g_squared(tabulate(levels.back(), y), y.count));
  }

  const std::size_t count = columns.size();
  std::vector<Interaction> pairs(count * (count - 1) / 2);
  context.sized_for(pairs.size() * rows / 16).parallel_for(count, [&](std::size_t b) {
    Levels with_target = checked(columns[b]);
    with_target.count *= y.count;
    for (Row row = 0; row < rows; ++row) {
      with_target.code[row] = with_target.code[row] * static_cast<Row>(y.count) + y.code[row];
    }
    for (std::size_t a = 0; a < b; ++a) {
      context.check();
      const GSquared both = g_squared(tabulate(levels[a], with_target), y.count);
      pairs[b * (b - 1) / 2 + a] = {static_cast<int>(a), static_cast<int>(b),
                                    both.statistic - alone[a].statistic - alone[b].statistic,
                                    both.df - alone[a].df - alone[b].df};
    }
  });
  return pairs;
}

}  // namespace orbitmi
