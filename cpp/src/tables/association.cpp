#include "orbitmi/association.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "columns/coordinates.hpp"
#include "columns/sample.hpp"
#include "conditions/shuffler.hpp"
#include "estimators/contingency.hpp"
#include "kernels/kernels.hpp"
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

using kernels::Clipped;

// Sums of products about the means of each stratum, whose rows follow each other. x and y must be
// roughly centred.
template <class T>
Products pooled_products(Clipped<T> x, Clipped<T> y, const Partition& strata,
                         kernels::Moments (*moments)(Clipped<T>, Clipped<T>, std::size_t)) {
  Products sums;
  for (Row stratum = 0; stratum < strata.groups(); ++stratum) {
    const Row size = strata.size(stratum);
    // An origin near the mean lets one pass do, without cancellation.
    for (Clipped<T>* side : {&x, &y}) {
      if (strata.groups() == 1) break;
      side->origin = std::clamp<double>(*side->values, side->low, side->high) * side->scale;
    }
    const kernels::Moments own = moments(x, y, size);
    const double xx = own.xx - own.x * own.x / size;
    const double yy = own.yy - own.y * own.y / size;
    sums.xx += xx;
    sums.yy += yy;
    sums.xy += own.xy - own.x * own.y / size;
    if (size > 1) sums.xy_variance += xx * yy / (size - 1);
    x.values += size;
    y.values += size;
  }
  return sums;
}

// Values in the order of `rows`, or as they are if that is empty.
template <class T>
class Arranged {
 public:
  Arranged(const T* values, const Buffer<Row>& rows) : values_(values), own_(rows.size()) {
    std::ranges::transform(rows, own_.data(), [values](Row row) { return values[row]; });
  }
  const T* data() const { return own_.empty() ? values_ : own_.data(); }

 private:
  const T* values_;
  Buffer<T> own_;
};

// A column's values about their median, with the `extreme` least and greatest pulled in to the
// next.
Clipped<double> clipped(const Column& column, const Arranged<double>& values, Row extreme) {
  const double low = column.ranked_value(extreme);
  const double high = column.ranked_value(column.rows() - 1 - extreme);
  const double scale = unit_scale(low, high);
  return {values.data(), low, high, scale, column.ranked_value(column.rows() / 2) * scale};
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
  const auto whole = [](const Arranged<std::int32_t>& ranks) {
    return Clipped<std::int32_t>{ranks.data(), -HUGE_VAL, HUGE_VAL, 1, 0};
  };
  const Products of_ranks = pooled_products(whole({x_ranks.by_row.data(), arranged}),
                                            whole({y_ranks.by_row.data(), arranged}), strata,
                                            kernels::active().rank_moments);
  test_spearman(x_ranks.shape, y_ranks.shape, of_ranks, result);
  if (x.kind() == Kind::nominal || y.kind() == Kind::nominal) return result;

  context.check();
  const Arranged x_values(x.values(), arranged);
  const Arranged y_values(y.values(), arranged);
  const auto pearson = [&](Row extreme) {
    context.check();
    return pooled_products(clipped(x, x_values, extreme), clipped(y, y_values, extreme), strata,
                           kernels::active().real_moments)
        .correlation();
  };
  result.spearman = of_ranks.correlation();
  result.pearson = pearson(0);
  result.clipped_pearson = pearson(extreme_rows(rows));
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
