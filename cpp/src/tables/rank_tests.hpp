// The rank tests, from sums that a pass over the rows or a table of counts may give.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "orbitmi/association.hpp"

namespace orbitmi {

// The distribution of a column's doubled mid-ranks about their mean.
struct RankShape {
  double rows = 0;
  double squares = 0;
  double skew = 0;
  double excess_kurtosis = 0;
};

// Calls visit(level, rank) for each level, where level_start(levels) is the number of rows.
template <class Start, class Visit>
RankShape rank_levels(Row levels, const Start& level_start, const Visit& visit) {
  const auto rows = static_cast<std::int32_t>(level_start(levels));
  const double n = rows;
  double squares = 0;
  double cubes = 0;
  double fourths = 0;
  for (Row level = 0; level < levels; ++level) {
    const Row begin = level_start(level);
    const Row end = level_start(level + 1);
    const std::int32_t rank = static_cast<std::int32_t>(begin + end) - rows;
    visit(level, rank);
    const double square = static_cast<double>(end - begin) * rank * rank;
    squares += square;
    cubes += square * rank;
    fourths += square * rank * rank;
  }
  return {n, squares, cubes / (squares * std::sqrt(squares / n)),
          fourths * n / (squares * squares) - 3};
}

struct Products {
  double xx = 0;
  double yy = 0;
  double xy = 0;
  // The variance of xy over permutations within strata.
  double xy_variance = 0;

  bool varies() const { return xx > 0 && yy > 0; }
  double correlation() const {
    return varies() ? std::clamp(xy / (std::sqrt(xx) * std::sqrt(yy)), -1.0, 1.0)
                    : Correlation::kNone;
  }
};

// Two labels are as good as ordered for a test, though not for a sign.
inline bool is_unordered(Kind kind, Row levels) { return kind == Kind::nominal && levels > 2; }

// How many values at each end the clipped correlation pulls in.
inline Row extreme_rows(Row rows) {
  return std::min<Row>(std::max<Row>(rows / 200, 2), (rows - 1) / 8);
}

inline void test_spearman(const RankShape& x, const RankShape& y, const Products& products,
                          Correlation& result) {
  if (!products.varies() || products.xy_variance <= 0) return;
  // Over permutations, a sum of products has these moments, to first order in 1 / n. A gamma
  // distribution's excess kurtosis is 1.5 times its squared skewness.
  const double skew = std::copysign(1.0, products.xy) * x.skew * y.skew / std::sqrt(x.rows);
  const double kurtosis = (x.excess_kurtosis * y.excess_kurtosis - 6) / x.rows;
  result.rank_statistic = products.xy * products.xy / products.xy_variance;
  result.rank_df = 1;
  result.rank_skew = std::max({0.0, skew, std::sqrt(std::max(kurtosis, 0.0) / 1.5)});
}

// `sums` holds each group's sum of ranks.
template <class Size>
void test_kruskal_wallis(const RankShape& ranks, const std::vector<double>& sums,
                         const Size& group_size, Correlation& result) {
  // Heavy ties give a small group's mean rank a tail far heavier than normal, so it is left out.
  const double least = 30 * std::max(ranks.skew * ranks.skew, ranks.excess_kurtosis);
  double between = 0;
  Row used = 0;
  for (Row group = 0; group < sums.size(); ++group) {
    if (group_size(group) < least) continue;
    between += sums[group] * sums[group] / group_size(group);
    ++used;
  }
  result.rank_statistic = between / ranks.squares * (ranks.rows - 1);
  result.rank_df = used == sums.size() ? used - 1 : used;
}

}  // namespace orbitmi
