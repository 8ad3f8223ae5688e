#include "orbitmi/association.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "contingency.hpp"
#include "coordinates.hpp"
#include "sample.hpp"

namespace orbitmi {
namespace {

// Mid-ranks about their mean, and the shape of their distribution.
struct Ranks {
  explicit Ranks(const Column& column) : by_row(column.rows()) {
    const double n = column.rows();
    double cubes = 0;
    double fourths = 0;
    for (Row level = 0, levels = column.level_count(); level < levels; ++level) {
      const Row begin = column.level_start(level);
      const Row end = column.level_start(level + 1);
      const double rank = 0.5 * (begin + end - n);
      for (Row i = begin; i < end; ++i) by_row[column.order()[i]] = rank;
      const double square = (end - begin) * rank * rank;
      squares += square;
      cubes += square * rank;
      fourths += square * rank * rank;
    }
    skew = cubes / n / std::pow(squares / n, 1.5);
    excess_kurtosis = fourths * n / (squares * squares) - 3;
  }

  Buffer<double> by_row;
  double squares = 0;
  double skew;
  double excess_kurtosis;
};

// The correlation of x(row) and y(row) about the means of each row's stratum.
template <class X, class Y>
double pooled_correlation(const X& x, const Y& y, const Partition& strata) {
  const Row rows = strata.rows();
  std::vector<std::pair<double, double>> means(strata.groups());
  if (strata.groups() == 1) {
    std::pair<double, double> sum;
    for (Row row = 0; row < rows; ++row) sum = {sum.first + x(row), sum.second + y(row)};
    means[0] = sum;
  } else {
    for (Row row = 0; row < rows; ++row) {
      means[strata.group_of(row)].first += x(row);
      means[strata.group_of(row)].second += y(row);
    }
  }
  double between_x = 0;
  double between_y = 0;
  for (Row stratum = 0; stratum < strata.groups(); ++stratum) {
    auto& [mean_x, mean_y] = means[stratum];
    const double size = strata.size(stratum);
    mean_x /= size;
    mean_y /= size;
    between_x += size * mean_x * mean_x;
    between_y += size * mean_y * mean_y;
  }
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (Row row = 0; row < rows; ++row) {
    const auto& [mean_x, mean_y] = means[strata.group_of(row)];
    const double u = x(row) - mean_x;
    const double v = y(row) - mean_y;
    xx += u * u;
    yy += v * v;
    xy += u * v;
  }
  // A column that is constant within every stratum leaves only rounding error.
  if (xx <= 1e-20 * between_x || yy <= 1e-20 * between_y) return Correlation::kNone;
  return std::clamp(xy / (std::sqrt(xx) * std::sqrt(yy)), -1.0, 1.0);
}

// A column's values about their median, with the `extreme` least and greatest pulled in to the
// next.
auto clipped(const Column& column, Row extreme) {
  const double* values = column.values();
  const double low = column.ranked_value(extreme);
  const double high = column.ranked_value(column.rows() - 1 - extreme);
  const double scale = unit_scale(low, high);
  const double median = column.ranked_value(column.rows() / 2) * scale;
  return [=](Row row) { return std::min(std::max(values[row], low), high) * scale - median; };
}

void test_spearman(const Ranks& x, const Ranks& y, double spearman, Correlation& result) {
  // Over permutations, a sum of products has these moments, to first order in 1 / n. A gamma
  // distribution's excess kurtosis is 1.5 times its squared skewness.
  const auto n = static_cast<double>(x.by_row.size());
  const double skew = std::copysign(1.0, spearman) * x.skew * y.skew / std::sqrt(n);
  const double kurtosis = (x.excess_kurtosis * y.excess_kurtosis - 6) / n;
  result.rank_statistic = spearman * spearman * (n - 1);
  result.rank_df = 1;
  result.rank_skew = std::max({0.0, skew, std::sqrt(std::max(kurtosis, 0.0) / 1.5)});
}

void test_kruskal_wallis(const Ranks& ranks, const Partition& groups, Correlation& result) {
  std::vector<double> sums(groups.groups());
  for (Row row = 0; row < groups.rows(); ++row) sums[groups.group_of(row)] += ranks.by_row[row];
  // Heavy ties give a small group's mean rank a tail far heavier than normal, so it is left out.
  const double least = 30 * std::max(ranks.skew * ranks.skew, ranks.excess_kurtosis);
  double between = 0;
  Row used = 0;
  for (Row group = 0; group < groups.groups(); ++group) {
    if (groups.size(group) < least) continue;
    between += sums[group] * sums[group] / groups.size(group);
    ++used;
  }
  result.rank_statistic = between / ranks.squares * (groups.rows() - 1);
  result.rank_df = used == groups.groups() ? used - 1 : used;
}

Correlation correlate(const Variables& variables, const Context& context) {
  if (variables.x.size() != 1 || variables.y.size() != 1) {
    throw std::invalid_argument("a correlation is between two single columns");
  }
  const Sample sample(variables, context);
  const Column& x = *sample.x[0];
  const Column& y = *sample.y[0];
  Correlation result;
  if (x.level_count() <= 1 || y.level_count() <= 1) return result;

  // Two labels are as good as ordered for a test, though not for a sign.
  const auto unordered = [](const Column& c) {
    return c.kind() == Kind::nominal && c.level_count() > 2;
  };
  if (unordered(x) || unordered(y)) {
    if (unordered(x) != unordered(y) && sample.given.empty()) {
      test_kruskal_wallis(Ranks(unordered(x) ? y : x), (unordered(x) ? x : y).levels(context),
                          result);
    }
    return result;
  }

  const Row rows = sample.rows();
  const Partition strata = local_strata(Block(sample.given, rows, context), context);
  const Ranks x_ranks(x);
  context.check();
  const Ranks y_ranks(y);
  context.check();
  const double spearman = pooled_correlation([&](Row row) { return x_ranks.by_row[row]; },
                                             [&](Row row) { return y_ranks.by_row[row]; }, strata);
  if (sample.given.empty()) test_spearman(x_ranks, y_ranks, spearman, result);
  if (x.kind() == Kind::nominal || y.kind() == Kind::nominal) return result;

  const Row extreme = std::min<Row>(std::max<Row>(rows / 200, 2), (rows - 1) / 8);
  result.spearman = spearman;
  result.pearson = pooled_correlation(clipped(x, 0), clipped(y, 0), strata);
  context.check();
  result.clipped_pearson = pooled_correlation(clipped(x, extreme), clipped(y, extreme), strata);
  return result;
}

}  // namespace

std::vector<Correlation> correlate(const std::vector<Variables>& jobs, const Context& context) {
  std::vector<Correlation> results(jobs.size());
  context.for_each_job(
      jobs.size(), std::min<Row>(rows_of(jobs), Context::kBlock),
      [&](std::size_t i, const Context& inner) { results[i] = correlate(jobs[i], inner); });
  return results;
}

TableTest table_test(const Variables& variables, const Context& context) {
  const Sample sample = Sample(variables, context).canonical(context);
  return sample.rows() == 0 ? TableTest() : Contingency(sample, context).test();
}

Partition local_strata(const Columns& columns, const Context& context) {
  const Sample sample({columns, {}, {}}, context);
  if (sample.rows() < columns[0]->rows()) throw std::invalid_argument("a value is missing");
  return local_strata(Block(columns, sample.rows(), context), context);
}

}  // namespace orbitmi
