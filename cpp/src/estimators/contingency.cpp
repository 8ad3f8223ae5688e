#include "estimators/contingency.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "estimators/terms.hpp"

namespace orbitmi {
namespace {

// The sum of size log size over the groups, added to or taken from `terms`.
void add_log_sizes(const Partition& partition, int sign, Terms& terms) {
  const NLogN n_log_n;
  for (Row group = 0; group < partition.groups(); ++group) {
    const Row size = partition.size(group);
    if (size > 1) terms.add(sign * to_fixed(n_log_n(size) / size), size);
  }
}

// n times the entropy of `fine` within the groups of `coarse`.
double summed_entropy(const Partition& fine, const Partition& coarse) {
  Terms terms;
  add_log_sizes(coarse, 1, terms);
  add_log_sizes(fine, -1, terms);
  return terms.sum();
}

// `repeats` of a stratum's rows or columns have this `total`.
struct Margin {
  Row stratum;
  Row total;
  double repeats;
};

struct Margins {
  const Margin* first;
  const Margin* last;
  const Margin* begin() const { return first; }
  const Margin* end() const { return last; }
  double count() const {
    double sum = 0;
    for (const Margin& margin : *this) sum += margin.repeats;
    return sum;
  }
};

std::vector<Margin> margins_of(const Partition& margin, const Partition& strata) {
  std::vector<std::pair<Row, Row>> totals(margin.groups());
  for (Row group = 0; group < margin.groups(); ++group) {
    totals[group] = {strata.group_of(margin.member(group)), margin.size(group)};
  }
  std::sort(totals.begin(), totals.end());
  std::vector<Margin> margins;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (i == 0 || totals[i] != totals[i - 1])
      margins.push_back({totals[i].first, totals[i].second, 0});
    ++margins.back().repeats;
  }
  return margins;
}

// The variance of chi-squared over tables with these margins (Haldane 1940, Dawson 1954).
double chi2_variance(double n, const Margins& rows, const Margins& columns) {
  if (n <= 3) return n == 3 && rows.count() == 2 && columns.count() == 2 ? 1.125 : 0;
  const auto shape = [n](const Margins& margins) {
    const double count = margins.count();
    double inverses = 0;
    for (const Margin& margin : margins) inverses += margin.repeats / margin.total;
    const double unevenness = (n * inverses - count * count) / (n - 2);
    return std::pair((count - 1) * (n - count) / (n - 1) - unevenness, unevenness);
  };
  const auto [row_spread, row_unevenness] = shape(rows);
  const auto [column_spread, column_unevenness] = shape(columns);
  return 2 * n / (n - 3) * row_spread * column_spread +
         n * n / (n - 1) * row_unevenness * column_unevenness;
}

// Cumulants of n times the plug-in information, over tables with fixed margins.
struct Cumulants {
  double mean = 0;
  double variance = 0;
  double third = 0;
  double linear_variance = 0;
  bool thin = false;  // some cell expects fewer than 2 rows
};

// A cell's count is hypergeometric, and it adds c log(c / e) - (c - e) to the sum.
class CellMoments {
 public:
  // Returns the slope of that term on c, if `higher` moments are wanted.
  double add(double n, double a, double b, double repeats, bool higher, Cumulants& sums) {
    enumerate(n, a, b);
    const NLogN n_log_n;
    const double expected = a * b / n;
    const double log_expected = std::log(expected);
    double mean = 0;
    double covariance = 0;
    for (Outcome& outcome : outcomes_) {
      const double c = outcome.count;
      outcome.term = n_log_n(outcome.count) - c * log_expected - (c - expected);
      mean += outcome.probability * outcome.term;
      covariance += outcome.probability * outcome.term * (c - expected);
    }
    sums.mean += repeats * mean;
    if (!higher) return 0;

    // Apart from its linear part, the term behaves as `freedom` of a chi-squared degree of
    // freedom, which is exact for large counts.
    const double freedom = (1 - a / n) * (1 - b / n);
    const double slope = covariance / (expected * freedom * n / (n - 1));
    for (const Outcome& outcome : outcomes_) {
      const double residual = (outcome.term - mean - slope * (outcome.count - expected)) / freedom;
      const double weight = repeats * outcome.probability * freedom;
      sums.variance += weight * residual * residual;
      sums.third += weight * residual * residual * residual;
    }
    return slope;
  }

 private:
  struct Outcome {
    Row count;
    double probability;
    double term;
  };

  // Outwards from the mode, until the probabilities no longer matter.
  void enumerate(double n, double a, double b) {
    constexpr double kNegligible = 1e-15;
    const auto mode = static_cast<Row>((a + 1) * (b + 1) / (n + 2));
    const auto rise = [&](double c) { return (a - c) * (b - c) / ((c + 1) * (n - a - b + c + 1)); };
    outcomes_.assign(1, {mode, 1, 0});
    double weight = 1;
    for (Row c = mode; c < std::min(a, b) && weight > kNegligible; ++c) {
      outcomes_.push_back({c + 1, weight *= rise(c), 0});
    }
    weight = 1;
    for (Row c = mode; c > std::max(a + b - n, 0.0) && weight > kNegligible; --c) {
      outcomes_.push_back({c - 1, weight /= rise(c - 1), 0});
    }
    double total = 0;
    for (const Outcome& outcome : outcomes_) total += outcome.probability;
    for (Outcome& outcome : outcomes_) outcome.probability /= total;
  }

  std::vector<Outcome> outcomes_;
};

void add_stratum(double n, const Margins& rows, const Margins& columns, bool higher,
                 Cumulants& sums, const Context& context) {
  // The margins fix whatever part of the slopes is a row effect plus a column effect. The rest
  // varies as in a two-way analysis of variance.
  CellMoments cell;
  std::vector<double> column_effects(columns.last - columns.first, 0);
  double mean_effect = 0;
  double linear = 0;
  for (const Margin& a : rows) {
    if (column_effects.size() > 16) context.check();
    const double row_share = a.repeats * a.total / n;
    double row_effect = 0;
    for (const Margin& b : columns) {
      const double slope = cell.add(n, a.total, b.total, a.repeats * b.repeats, higher, sums);
      const double column_share = b.repeats * b.total / n;
      linear += row_share * column_share * slope * slope;
      row_effect += column_share * slope;
      column_effects[&b - columns.first] += row_share * slope;
    }
    linear -= row_share * row_effect * row_effect;
    mean_effect += row_share * row_effect;
  }
  for (const Margin& b : columns) {
    const double effect = column_effects[&b - columns.first];
    linear -= b.repeats * b.total / n * effect * effect;
  }
  sums.linear_variance += n * std::max(linear + mean_effect * mean_effect, 0.0);
  sums.thin |= static_cast<double>(rows.first->total) * columns.first->total < 2 * n;
}

}  // namespace

double shannon_entropy(const Partition& partition) {
  return summed_entropy(partition, Partition(partition.rows())) / partition.rows();
}

Contingency::Contingency(const Sample& sample, const Context& context)
    : context_(context),
      z_(cross_levels(sample.given, Partition(sample.rows()), context)),
      xz_(cross_levels(sample.x, z_, context)),
      yz_(cross_levels(sample.y, z_, context)),
      cells_(cross_levels(sample.y, xz_, context)) {}

double Contingency::information() const {
  Terms terms;
  add_log_sizes(cells_, 1, terms);
  add_log_sizes(z_, 1, terms);
  add_log_sizes(xz_, -1, terms);
  add_log_sizes(yz_, -1, terms);
  return terms.sum() / z_.rows();
}

// Calls body(size, row margins, column margins).
template <class Body>
void Contingency::for_each_stratum(const Body& body) const {
  const std::vector<Margin> rows = margins_of(xz_, z_);
  const std::vector<Margin> columns = margins_of(yz_, z_);
  Margins a{rows.data(), rows.data()};
  Margins b{columns.data(), columns.data()};
  for (Row stratum = 0; stratum < z_.groups(); ++stratum) {
    for (a.first = a.last; a.last != rows.data() + rows.size() && a.last->stratum == stratum;)
      ++a.last;
    for (b.first = b.last; b.last != columns.data() + columns.size() && b.last->stratum == stratum;)
      ++b.last;
    if (stratum % 1024 == 1023) context_.check();
    if (a.count() > 1 && b.count() > 1) body(static_cast<double>(z_.size(stratum)), a, b);
  }
}

Estimate Contingency::adjusted_information(bool describe_null) const {
  Cumulants chance;
  for_each_stratum([&](double n, const Margins& rows, const Margins& columns) {
    add_stratum(n, rows, columns, describe_null, chance, context_);
  });

  const double n = z_.rows();
  Estimate estimate;
  estimate.rows = z_.rows();
  // The larger entropy magnifies noise least, where one label is nearly an identifier.
  const double most = std::max(summed_entropy(xz_, z_), summed_entropy(yz_, z_));
  const double least = std::min(summed_entropy(xz_, z_), summed_entropy(yz_, z_));
  if (least - chance.mean <= 1e-9 * most) return estimate;  // the margins allow no other value
  const double scale = most / (most - chance.mean);
  estimate.value = (information() - chance.mean / n) * scale;
  if (chance.variance > 0) {
    estimate.null_sd = std::sqrt(chance.variance + chance.linear_variance) / n * scale;
    estimate.null_is_rough = chance.thin;
    estimate.null_skew = chance.third / std::pow(chance.variance, 1.5);
  }
  return estimate;
}

// In a stratum of N rows, chi-squared is N (sum of c^2 / (a b) - 1).
double Contingency::chi2(bool unbiased) const {
  std::vector<double> sums(z_.groups(), -1);
  for (Row cell = 0; cell < cells_.groups(); ++cell) {
    const Row row = cells_.member(cell);
    const double count = cells_.size(cell);
    sums[z_.group_of(row)] += count / xz_.size_at(row) * (count / yz_.size_at(row));
  }
  double total = 0;
  for (Row stratum = 0; stratum < z_.groups(); ++stratum) {
    total += std::max(sums[stratum], 0.0) * (z_.size(stratum) - (unbiased ? 1 : 0));
  }
  return total;
}

TableTest Contingency::test() const {
  TableTest test;
  test.rows = z_.rows();
  test.g2 = std::max(2 * information() * test.rows, 0.0);
  test.chi2 = chi2(false);
  test.unbiased_chi2 = chi2(true);

  double cells = 0;
  double thin = 0;
  Cumulants chance;
  for_each_stratum([&](double n, const Margins& rows, const Margins& columns) {
    const double df = (rows.count() - 1) * (columns.count() - 1);
    test.df += df;
    test.chi2_mean += df * n / (n - 1);
    add_stratum(n, rows, columns, false, chance, context_);
    test.unbiased_variance += chi2_variance(n, rows, columns) * (1 - 1 / n) * (1 - 1 / n);
    cells += rows.count() * columns.count();
    for (const Margin& a : rows) {
      for (const Margin& b : columns) {
        if (static_cast<double>(a.total) * b.total < 5 * n) thin += a.repeats * b.repeats;
      }
    }
  });
  test.g2_mean = 2 * chance.mean;
  test.thin_share = cells > 0 ? thin / cells : 0;
  return test;
}

}  // namespace orbitmi
