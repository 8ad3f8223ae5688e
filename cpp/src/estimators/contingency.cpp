#include "estimators/contingency.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "estimators/terms.hpp"
#include "runtime/immortal.hpp"
#include "runtime/mix.hpp"

namespace orbitmi {
namespace {

using Margin = Contingency::Margin;

// Adds size log size to `terms` as many times as `repeats`, or takes it away.
void add_log_size(Row size, double repeats, int sign, Terms& terms) {
  if (size > 1) terms.add(sign * to_fixed(NLogN()(size) / size), size * static_cast<Row>(repeats));
}

// n times the entropy of a margin within the strata.
Terms summed_entropy(const std::vector<Margin>& margins, const std::vector<Row>& strata) {
  Terms terms;
  for (const Row size : strata) add_log_size(size, 1, 1, terms);
  for (const Margin& margin : margins) add_log_size(margin.total, margin.repeats, -1, terms);
  return terms;
}

class LogFactorial {
 public:
  LogFactorial() {
    static const auto& table = immortal([] {
      std::vector<double> values(kTabulated, 0);
      for (Row n = 2; n < kTabulated; ++n)
        values[n] = n < 64 ? values[n - 1] + std::log(n) : stirling(n);
      return values;
    }());
    table_ = table.data();
  }

  double operator()(Row n) const { return n < kTabulated ? table_[n] : stirling(n); }

 private:
  static constexpr Row kTabulated = 1 << 14;

  static double stirling(double n) {
    const double square = 1 / (n * n);
    const double series = (1.0 / 12 - square * (1.0 / 360 - square / 1260)) / n;
    return (n + 0.5) * std::log(n) - n + 0.5 * std::log(2 * std::numbers::pi) + series;
  }

  const double* table_;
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

// Sorts margins that each stand for one row or column, and joins the equal ones.
std::vector<Margin> joined(std::vector<Margin> margins) {
  const auto key = [](const Margin& margin) { return std::pair(margin.stratum, margin.total); };
  std::ranges::sort(margins, std::less(), key);
  std::size_t count = 0;
  for (const Margin& margin : margins) {
    if (count > 0 && key(margins[count - 1]) == key(margin)) {
      ++margins[count - 1].repeats;
    } else {
      margins[count++] = margin;
    }
  }
  margins.resize(count);
  return margins;
}

std::vector<Margin> margins_of(const Partition& margin, const Partition& strata) {
  std::vector<Margin> margins(margin.groups());
  for (Row group = 0; group < margin.groups(); ++group) {
    margins[group] = {strata.group_of(margin.member(group)), margin.size(group), 1};
  }
  return joined(std::move(margins));
}

std::vector<Margin> margins_of(std::span<const Row> totals) {
  std::vector<Margin> margins(totals.size());
  std::ranges::transform(totals, margins.begin(), [](Row total) { return Margin{0, total, 1}; });
  return joined(std::move(margins));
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
class CellMoments {  // NOLINT(*-member-init): each cell fills the outcomes that it reads
 public:
  struct Found {
    double mean = 0;
    double slope = 0;  // of the term on c
    double variance = 0;
    double third = 0;
  };

  // Many columns against one target, or shuffles of one pair, meet the same totals again and again.
  Found operator()(Row n, Row a, Row b) {
    struct Entry {
      std::array<Row, 3> totals{};
      Found found;
    };
    constexpr std::size_t kEntries = 1 << 13;
    thread_local std::vector<Entry> known(kEntries);
    Entry& entry = known[(a + mix(n, b)) % kEntries];
    if (const std::array totals{n, a, b}; entry.totals != totals) entry = {totals, find(n, a, b)};
    return entry.found;
  }

 private:
  Found find(double n, double a, double b) {
    enumerate(n, a, b);
    const NLogN n_log_n;
    const double expected = a * b / n;
    const double log_expected = std::log(expected);
    double mean = 0;
    double covariance = 0;
    for (Outcome& outcome : outcomes()) {
      const double c = outcome.count;
      outcome.term = n_log_n(outcome.count) - c * log_expected - (c - expected);
      mean += outcome.probability * outcome.term;
      covariance += outcome.probability * outcome.term * (c - expected);
    }

    // Apart from its linear part, the term behaves as `freedom` of a chi-squared degree of
    // freedom, which is exact for large counts.
    const double freedom = (1 - a / n) * (1 - b / n);
    const double slope = covariance / (expected * freedom * n / (n - 1));
    const double inverse = 1 / freedom;
    Found found{mean, slope};
    for (const Outcome& outcome : outcomes()) {
      const double residual = (outcome.term - mean - slope * (outcome.count - expected)) * inverse;
      const double weight = outcome.probability * freedom;
      found.variance += weight * residual * residual;
      found.third += weight * residual * residual * residual;
    }
    return found;
  }

  struct Outcome {
    Row count;
    double probability;
    double term;
  };

  std::span<Outcome> outcomes() { return std::span(outcomes_).first(count_); }

  // Outwards from the mode, until the probabilities no longer matter.
  void enumerate(double n, double a, double b) {
    const double sd = std::sqrt(a * b * (n - a) * (n - b) / (n * n * (n - 1)));
    const auto mode = static_cast<Row>((a + 1) * (b + 1) / (n + 2));
    const auto least = static_cast<Row>(std::max(a + b - n, 0.0));
    const auto most = static_cast<Row>(std::min(a, b));
    outcomes_[0] = {mode, 1, 0};
    count_ = 1;
    // weight(count, that of the count before it)
    const auto walk = [&](Row step, const auto& up, const auto& down) {
      constexpr double kNegligible = 1e-15;
      double weight = 1;
      for (Row c = mode; c + step <= most && weight > kNegligible && count_ < kMost / 2;
           c += step) {
        outcomes_[count_++] = {c + step, weight = up(c + step, weight), 0};
      }
      weight = 1;
      for (Row c = mode; c >= least + step && weight > kNegligible && count_ < kMost; c -= step) {
        outcomes_[count_++] = {c - step, weight = down(c - step, weight), 0};
      }
    };
    if (sd < kWide) {
      const auto rise = [&](double c) {
        return (a - c) * (b - c) / ((c + 1) * (n - a - b + c + 1));
      };
      walk(
          1, [&](Row c, double weight) { return weight * rise(c - 1); },
          [&](Row c, double weight) { return weight / rise(c); });
    } else {
      // Sums over a smooth bell lose nothing on a grid somewhat finer than its width.
      const auto log_ways = [&](Row c) {
        return log_factorial_(c) + log_factorial_(static_cast<Row>(a - c)) +
               log_factorial_(static_cast<Row>(b - c)) +
               log_factorial_(static_cast<Row>(n - a - b + c));
      };
      const auto weight = [&, at_mode = log_ways(mode)](Row c, double) {
        return std::exp(at_mode - log_ways(c));
      };
      walk(static_cast<Row>(sd / 1.4), weight, weight);
    }
    double total = 0;
    for (const Outcome& outcome : outcomes()) total += outcome.probability;
    const double unit = 1 / total;
    for (Outcome& outcome : outcomes()) outcome.probability *= unit;
  }

  // From this standard deviation on, counts near the ends of their range no longer matter.
  static constexpr double kWide = 6;
  static constexpr std::size_t kMost = 256;

  LogFactorial log_factorial_;
  std::array<Outcome, kMost> outcomes_;
  std::size_t count_ = 0;
};

void add_stratum(double n, const Margins& rows, const Margins& columns, Cumulants& sums,
                 const Context& context) {
  // The margins fix whatever part of the slopes is a row effect plus a column effect. The rest
  // varies as in a two-way analysis of variance.
  CellMoments cell;  // NOLINT(*-member-init)
  std::vector<double> column_effects(columns.last - columns.first, 0);
  double mean_effect = 0;
  double linear = 0;
  for (const Margin& a : rows) {
    if (column_effects.size() > 16) context.check();
    const double row_share = a.repeats * a.total / n;
    double row_effect = 0;
    for (const Margin& b : columns) {
      const auto [mean, slope, variance, third] = cell(static_cast<Row>(n), a.total, b.total);
      const double repeats = a.repeats * b.repeats;
      sums.mean += repeats * mean;
      sums.variance += repeats * variance;
      sums.third += repeats * third;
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
  Terms terms;
  add_log_size(partition.rows(), 1, 1, terms);
  for (Row group = 0; group < partition.groups(); ++group) {
    add_log_size(partition.size(group), 1, -1, terms);
  }
  return terms.sum() / partition.rows();
}

Contingency::Contingency(const Sample& sample, const Context& context)
    : context_(context), rows_(sample.rows()) {
  const Partition z = cross_levels(sample.given, Partition(rows_), context);
  const Partition xz = cross_levels(sample.x, z, context);
  const Partition yz = cross_levels(sample.y, z, context);
  const Partition cells = cross_levels(sample.y, xz, context);
  for (Row stratum = 0; stratum < z.groups(); ++stratum) strata_.push_back(z.size(stratum));
  xz_ = margins_of(xz, z);
  yz_ = margins_of(yz, z);
  cells_.reserve(cells.groups());
  context.serial_blocks(rows_ > 0 ? cells.groups() : 0, [&](std::size_t begin, std::size_t end) {
    for (auto cell = static_cast<Row>(begin); cell < end; ++cell) {
      const Row row = cells.member(cell);
      cells_.push_back({z.group_of(row), cells.size(cell), xz.size_at(row), yz.size_at(row)});
    }
  });
}

Contingency::Contingency(std::span<const Row> x, std::span<const Row> y,
                         std::span<const Cell> cells, const Context& context)
    : context_(context),
      rows_(std::accumulate(x.begin(), x.end(), Row{0})),
      strata_{rows_},
      xz_(margins_of(x)),
      yz_(margins_of(y)) {
  cells_.reserve(cells.size());
  for (const Cell& cell : cells) cells_.push_back({0, cell.count, x[cell.x], y[cell.y]});
}

double Contingency::information() const {
  Terms terms = summed_entropy(xz_, strata_);
  for (const Entry& cell : cells_) add_log_size(cell.count, 1, 1, terms);
  for (const Margin& margin : yz_) add_log_size(margin.total, margin.repeats, -1, terms);
  return terms.sum() / rows_;
}

// Calls body(size, row margins, column margins).
template <class Body>
void Contingency::for_each_stratum(const Body& body) const {
  const std::vector<Margin>& rows = xz_;
  const std::vector<Margin>& columns = yz_;
  Margins a{rows.data(), rows.data()};
  Margins b{columns.data(), columns.data()};
  for (Row stratum = 0; stratum < strata_.size(); ++stratum) {
    for (a.first = a.last; a.last != rows.data() + rows.size() && a.last->stratum == stratum;)
      ++a.last;
    for (b.first = b.last; b.last != columns.data() + columns.size() && b.last->stratum == stratum;)
      ++b.last;
    if (stratum % 1024 == 1023) context_.check();
    if (a.count() > 1 && b.count() > 1) body(static_cast<double>(strata_[stratum]), a, b);
  }
}

Estimate Contingency::adjusted_information(bool describe_null) const {
  Cumulants chance;
  for_each_stratum([&](double n, const Margins& rows, const Margins& columns) {
    add_stratum(n, rows, columns, chance, context_);
  });

  const double n = rows_;
  Estimate estimate;
  estimate.rows = rows_;
  // The larger entropy magnifies noise least, where one label is nearly an identifier.
  const auto [least, most] =
      std::minmax({summed_entropy(xz_, strata_).sum(), summed_entropy(yz_, strata_).sum()});
  if (least - chance.mean <= 1e-9 * most) return estimate;  // the margins allow no other value
  const double scale = most / (most - chance.mean);
  estimate.value = (information() - chance.mean / n) * scale;
  if (describe_null && chance.variance > 0) {
    estimate.null_sd = std::sqrt(chance.variance + chance.linear_variance) / n * scale;
    estimate.null_is_rough = chance.thin;
    estimate.null_skew = chance.third / std::pow(chance.variance, 1.5);
  }
  return estimate;
}

// In a stratum of N rows, chi-squared is N (sum of c^2 / (a b) - 1).
double Contingency::chi2(bool unbiased) const {
  std::vector<double> sums(strata_.size(), -1);
  for (const Entry& cell : cells_) {
    const double count = cell.count;
    sums[cell.stratum] += count / cell.row_total * (count / cell.column_total);
  }
  double total = 0;
  for (Row stratum = 0; stratum < strata_.size(); ++stratum) {
    total += std::max(sums[stratum], 0.0) * (strata_[stratum] - (unbiased ? 1 : 0));
  }
  return total;
}

TableTest Contingency::test() const {
  TableTest test;
  test.rows = rows_;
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
    add_stratum(n, rows, columns, chance, context_);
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
