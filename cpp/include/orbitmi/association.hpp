// Classical measures of association. Rows with a missing value are left out.
#pragma once

#include <limits>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"

namespace orbitmi {

struct Correlation {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  // With `given`, these three are pooled within rows that are equal in it. None for nominal
  // columns.
  double pearson = kNone;
  double clipped_pearson = kNone;  // after pulling in each column's most extreme values
  double spearman = kNone;

  // A rank test, chi-squared with rank_df degrees of freedom: Spearman's z squared within those
  // strata or, without `given`, Kruskal-Wallis's H. rank_df is 0 where neither applies.
  double rank_statistic = 0;
  double rank_df = 0;
  // For Spearman's z, the skewness of a gamma distribution whose tail is at least as heavy.
  double rank_skew = 0;
};

// A job with several columns in x or in y has no correlation and no rank test.
std::vector<Correlation> correlate(const std::vector<Variables>& jobs,
                                   const Context& context = Context());

// Sums over the observed strata of `given`, with every column as labels.
struct TableTest {
  double chi2 = 0;
  double g2 = 0;
  // Their exact means over permutations within strata.
  double chi2_mean = 0;
  double g2_mean = 0;
  // Each stratum's chi2 times (N - 1) / N, which has mean df however small the strata are.
  double unbiased_chi2 = 0;
  double unbiased_variance = 0;
  double df = 0;
  double thin_share = 0;  // of cells that expect fewer than 5 rows
  Row rows = 0;
};

TableTest table_test(const Variables& variables, const Context& context = Context());

// Groups of up to 24 rows that agree in the condition's labels and are close in its numbers, along
// the directions in which x and y change. Where both change fast, rows stand alone. Rows that are
// equal in the condition form groups of any size. Throws std::invalid_argument on missing values.
Partition local_strata(const Variables& variables, const Context& context = Context());

}  // namespace orbitmi
