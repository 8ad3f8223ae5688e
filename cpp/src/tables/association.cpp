#include "orbitmi/association.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "columns/coordinates.hpp"
#include "columns/sample.hpp"
#include "conditions/shuffler.hpp"
#include "estimators/contingency.hpp"
#include "tables/rank_tests.hpp"

namespace orbitmi {
namespace {

// Twice the mid-ranks about their mean, which are integers, and the shape of their distribution.
struct MidRanks {
  explicit MidRanks(const Column& column) : by_row(column.rows()) {
    const auto rows = static_cast<std::int32_t>(column.rows());
    const double n = rows;
    if (!column.tied() && !column.is_label()) {
      // The whole part of a score is the rank, and the ranks are uniform.
      std::transform(
          column.scores(), column.scores() + rows, by_row.begin(),
          [rows, shift = column.shift()](auto score) { return 2 * (score >> shift) + 1 - rows; });
      shape = {n, n * (n * n - 1) / 3, 0, -1.2 * (n * n + 1) / (n * n - 1)};
      return;
    }
    const auto start = [&](Row level) { return column.level_start(level); };
    shape = rank_levels(column.level_count(), start, [&](Row level, std::int32_t rank) {
      for (Row i = start(level), end = start(level + 1); i < end; ++i)
        by_row[column.order()[i]] = rank;
    });
  }

  Buffer<std::int32_t> by_row;
  RankShape shape;
};

// Sums of products of x(row) and y(row) about the means of each row's stratum. `arranged` lists
// the rows stratum by stratum, and is empty if there is only one. x and y must be roughly centred.
template <class X, class Y>
Products pooled_products(const X& x, const Y& y, const Partition& strata,
                         const Buffer<Row>& arranged) {
  Products sums;
  // An origin near the mean lets one pass do, without cancellation.
  const auto add_stratum = [&](Row size, const auto& row_at, double origin_x, double origin_y) {
    double sum_x = 0;
    double sum_y = 0;
    double xx = 0;
    double yy = 0;
    double xy = 0;
    for (Row i = 0; i < size; ++i) {
      const double u = x(row_at(i)) - origin_x;
      const double v = y(row_at(i)) - origin_y;
      sum_x += u;
      sum_y += v;
      xx += u * u;
      yy += v * v;
      xy += u * v;
    }
    xx -= sum_x * sum_x / size;
    yy -= sum_y * sum_y / size;
    sums.xx += xx;
    sums.yy += yy;
    sums.xy += xy - sum_x * sum_y / size;
    if (size > 1) sums.xy_variance += xx * yy / (size - 1);
  };
  if (arranged.empty()) {
    add_stratum(strata.rows(), [](Row i) { return i; }, 0, 0);
  } else {
    const Row* rows = arranged.data();
    for (Row stratum = 0; stratum < strata.groups(); rows += strata.size(stratum++)) {
      add_stratum(strata.size(stratum), [rows](Row i) { return rows[i]; }, x(*rows), y(*rows));
    }
  }
  return sums;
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

void test_kruskal_wallis(const MidRanks& ranks, const Partition& groups, Correlation& result) {
  std::vector<double> sums(groups.groups());
  for (Row row = 0; row < groups.rows(); ++row) sums[groups.group_of(row)] += ranks.by_row[row];
  test_kruskal_wallis(ranks.shape, sums, [&](Row group) { return groups.size(group); }, result);
}

Correlation correlate(const Variables& variables, const Context& context) {
  if (variables.y.empty()) throw std::invalid_argument("y has no columns");
  const Sample sample(variables, context);
  if (sample.x.size() > 1 || sample.y.size() > 1) return {};
  const Column& x = *sample.x[0];
  const Column& y = *sample.y[0];
  Correlation result;
  if (x.level_count() <= 1 || y.level_count() <= 1) return result;

  const auto unordered = [](const Column& c) { return is_unordered(c.kind(), c.level_count()); };
  if (unordered(x) || unordered(y)) {
    if (unordered(x) != unordered(y) && sample.given.empty()) {
      test_kruskal_wallis(MidRanks(unordered(x) ? y : x), (unordered(x) ? x : y).levels(context),
                          result);
    }
    return result;
  }

  const Row rows = sample.rows();
  const Partition strata = cross_levels(sample.given, Partition(rows), context);
  const MidRanks x_ranks(x);
  context.check();
  const MidRanks y_ranks(y);
  const Buffer<Row> arranged =
      strata.groups() > 1 ? strata.arrange(nullptr, context) : Buffer<Row>();
  const auto products = [&](const auto& u, const auto& v) {
    context.check();
    return pooled_products(u, v, strata, arranged);
  };
  const Products of_ranks = products([&](Row row) { return x_ranks.by_row[row]; },
                                     [&](Row row) { return y_ranks.by_row[row]; });
  test_spearman(x_ranks.shape, y_ranks.shape, of_ranks, result);
  if (x.kind() == Kind::nominal || y.kind() == Kind::nominal) return result;

  const Row extreme = extreme_rows(rows);
  result.spearman = of_ranks.correlation();
  result.pearson = products(clipped(x, 0), clipped(y, 0)).correlation();
  result.clipped_pearson = products(clipped(x, extreme), clipped(y, extreme)).correlation();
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

Partition local_strata(const Variables& variables, const Context& context) {
  const Sample sample(variables, context);
  if (sample.rows() < variables.x[0]->rows()) throw std::invalid_argument("a value is missing");
  const Sample canonical = sample.canonical(context);
  const Block given(canonical.given, sample.rows(), context);
  if (given.numbers.empty()) return given.labels;
  FitCache cache;
  const Fitted fitted(canonical, Timeline(), Columns(), cache, context);
  return level_groups(fitted, given.numbers.size() == 1 ? 24 : 12, context);
}

}  // namespace orbitmi
