#include "estimators/copula.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "columns/coordinates.hpp"
#include "estimators/contingency.hpp"

namespace orbitmi {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// A column that others explain but for this share of its variance is taken as a copy of them.
constexpr double kCopy = 1e-5;

// An estimate less its bias, with the second and third cumulants of its null.
struct Moments {
  double value = 0;
  double variance = 0;
  double third = 0;

  void add(const Moments& other, double weight) {
    value += weight * other.value;
    variance += weight * weight * other.variance;
    third += weight * weight * weight * other.third;
  }
};

// The first three cumulants of half the logarithm of chi-squared, but for a constant in the mean.
// They are polygamma functions, stepped up to where their asymptotic series are exact.
Moments half_log_chi2(double freedom) {
  double x = freedom / 2;
  Moments sum;
  while (x < 32) {
    sum.value -= 1 / x;
    sum.variance += 1 / (x * x);
    sum.third -= 2 / (x * x * x);
    ++x;
  }
  const double r = 1 / x;
  const double s = r * r;
  return {(sum.value + std::log(x) - r / 2 - s * (1.0 / 12 - s * (1.0 / 120 - s / 252))) / 2,
          (sum.variance + r + s / 2 + r * s * (1.0 / 6 - s / 30)) / 4,
          (sum.third - s - r * s - s * s * (0.5 - s / 6)) / 8};
}

using Indices = std::vector<std::size_t>;

// The sums of products of standard scores about the means of their groups.
class Scatter {
 public:
  Scatter(const std::vector<Dense>& scores, const Partition& groups, const Context& context)
      : rows_(groups.rows()), freedom_(groups.rows() - groups.groups()) {
    std::vector<Dense> centred;
    for (std::size_t i = 0; groups.groups() > 1 && i < scores.size(); ++i) {
      context.check();
      subtract_means(groups, centred.emplace_back(scores[i].copy()));
    }
    const DenseView view = view_of(centred.empty() ? scores : centred);
    sums_ = cross(view, view, groups.rows(), context);
  }

  // `kept`, and those of the next `count` columns from `first` that add to it.
  Indices extend(Indices kept, std::size_t first, std::size_t count) const {
    Indices all = kept;
    for (std::size_t i = 0; i < count; ++i) all.push_back(first + i);
    const std::vector<double> left = unexplained(all);
    for (std::size_t i = kept.size(); i < all.size(); ++i) {
      if (left[i] > kCopy * rows_) kept.push_back(all[i]);
    }
    return kept;
  }

  // Adds these columns' entropy, but for a constant for each. Under independence the logarithms
  // in a nested model are those of the wider one plus independent terms, so the cumulants subtract
  // as the entropies do (Wilks 1932).
  void add_entropy(const Indices& columns, double sign, Moments& total) const {
    const double least = least_unexplained(rows_) * rows_;
    double freedom = freedom_;
    for (const double left : unexplained(columns)) {
      const Moments chance = half_log_chi2(freedom--);
      total.value += sign * (0.5 * std::log(std::max(left, least)) - chance.value);
      total.variance -= sign * chance.variance;
      total.third += sign * chance.third;
    }
  }

 private:
  // What the columns before it leave of each one's sum of squares.
  std::vector<double> unexplained(const Indices& columns) const {
    Matrix part(columns.size(), columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      // Rounding errors are all that is left of a column that the groups fix.
      if (sums_[columns[i]][columns[i]] < 0.1 * kCopy * rows_) continue;
      for (std::size_t j = 0; j <= i; ++j) part[i][j] = sums_[columns[i]][columns[j]];
    }
    const Cholesky root(std::move(part), 0.1 * kCopy);
    std::vector<double> left(columns.size());
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = root.lower()[i][i] * root.lower()[i][i];
    return left;
  }

  Matrix sums_;
  double rows_;
  double freedom_;
};

Moments between_labels(Sample sample, bool describe_null, const Context& context) {
  for (Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    std::erase_if(*columns, [](const Column* column) { return !column->is_label(); });
  }
  if (sample.x.empty() || sample.y.empty()) return {};
  const Estimate table = Contingency(sample, context).adjusted_information(describe_null);
  const double variance = table.null_sd * table.null_sd;
  return {table.value, variance, table.null_skew * variance * table.null_sd};
}

// With h for the entropy of a space's numbers within its labels, I(x; y | z) is that of the labels
// alone, plus h(xz) + h(yz) - h(xyz) - h(z). All strata share one covariance.
Moments pooled(const Sample& sample, bool describe_null, const Context& context) {
  const Row rows = sample.rows();
  const Block x(sample.x, rows, context);
  const Block y(sample.y, rows, context);
  const Block z(sample.given, rows, context);
  Columns numbers = z.numbers;
  for (const Block* block : {&x, &y}) {
    numbers.insert(numbers.end(), block->numbers.begin(), block->numbers.end());
  }
  Moments total = between_labels(sample, describe_null, context);
  if (numbers.empty()) return total;

  const Partition xz = x.labels.cross(z.labels, context);
  const Partition yz = y.labels.cross(z.labels, context);
  const Partition xyz = xz.cross(y.labels, context);
  if (rows - xyz.groups() < numbers.size()) return {kNaN};
  std::vector<Dense> scores(numbers.size());
  context.for_each_job(numbers.size(), rows / 8, [&](std::size_t i, const Context& inner) {
    scores[i] = standard_scores(*numbers[i], inner);
  });
  const Scatter in_z(scores, z.labels, context);
  const auto within = [&](const Partition& groups) {
    return groups.groups() == z.labels.groups() ? in_z : Scatter(scores, groups, context);
  };
  const Scatter in_xz = within(xz);
  const Scatter in_yz = within(yz);

  const Indices of_z = in_z.extend({}, 0, z.numbers.size());
  const Indices of_xz = in_xz.extend(of_z, z.numbers.size(), x.numbers.size());
  const Indices of_yz = in_yz.extend(of_z, numbers.size() - y.numbers.size(), y.numbers.size());
  Indices of_all = of_xz;
  of_all.insert(of_all.end(), of_yz.begin() + std::ssize(of_z), of_yz.end());
  in_xz.add_entropy(of_xz, 1, total);
  in_yz.add_entropy(of_yz, 1, total);
  within(xyz).add_entropy(of_all, -1, total);
  in_z.add_entropy(of_z, -1, total);

  // Classes far apart would otherwise seem to tell more than there is to know of them.
  for (const auto& [block, groups] : {std::pair(&x, &xz), std::pair(&y, &yz)}) {
    if (!block->numbers.empty()) continue;
    total.value = std::min(total.value, shannon_entropy(*groups) - shannon_entropy(z.labels));
  }
  return total;
}

// A stratum with enough rows has ranks and a covariance of its own. The others share theirs.
Moments by_strata(const Sample& sample, bool describe_null, const Context& context) {
  constexpr Row kMostStrata = 100;
  const Row rows = sample.rows();
  const Partition strata = Block(sample.given, rows, context).labels;
  const std::size_t dims = sample.x.size() + sample.y.size() + sample.given.size();
  const auto enough = std::max<std::size_t>({30, 5 * dims, rows / kMostStrata});
  if (strata.groups() == 1 || strata.largest() < enough) {
    return pooled(sample, describe_null, context);
  }

  constexpr std::size_t kShared = 0;
  std::vector<std::vector<Row>> parts(1);
  std::vector<std::size_t> part_of(strata.groups(), kShared);
  for (Row row = 0; row < rows; ++row) {
    std::size_t& part = part_of[strata.group_of(row)];
    if (part == kShared && strata.size_at(row) >= enough) {
      part = parts.size();
      parts.emplace_back();
    }
    parts[part].push_back(row);
  }
  Moments total;
  bool any = false;
  for (const std::vector<Row>& part : parts) {
    if (part.size() < dims + 10) continue;
    Buffer<Row> chosen(part.size());
    std::ranges::copy(part, chosen.data());
    const Sample inside = sample.take(chosen, context).canonical(context);
    const bool constant = inside.x.empty() || inside.y.empty();
    const Moments found = constant ? Moments() : pooled(inside, describe_null, context);
    if (std::isnan(found.value)) continue;
    total.add(found, static_cast<double>(part.size()) / rows);
    any = true;
  }
  return any ? total : Moments{kNaN};
}

}  // namespace

std::vector<double> copula_scores(const Column& column, const Context& context) {
  std::vector<double> scores(column.rows(), kNaN);
  write_mid_scores(column, 1, scores.data(), context);
  return scores;
}

Dense standard_scores(const Column& column, const Context& context) {
  Dense scores(column.rows());
  write_mid_scores(column, 1, scores.data(), context);
  scores.standardize();
  return scores;
}

double least_unexplained(double rows) { return std::max(1 / (rows * rows), 0.1 * kCopy); }

double gaussian_bias(std::size_t x_dims, std::size_t y_dims, double freedom) {
  double bias = 0;
  for (std::size_t i = 0; i < y_dims; ++i) {
    const double left = freedom - static_cast<double>(i);
    bias += half_log_chi2(left).value - half_log_chi2(left - static_cast<double>(x_dims)).value;
  }
  return bias;
}

Estimate copula(const Sample& sample, bool describe_null, const Context& context) {
  const Moments found = by_strata(sample, describe_null, context);
  Estimate result{found.value, sample.rows()};
  if (!describe_null || !(found.variance > 0)) return result;
  result.null_sd = std::sqrt(found.variance);
  result.null_skew = found.third / (found.variance * result.null_sd);
  // The scores of a few rows that differ from a common value are far from normal.
  for (const Columns* columns : {&sample.x, &sample.y}) {
    for (const Column* column : *columns) {
      const double others = sample.rows() - column->largest_level();
      result.null_is_rough |= others * others < 10.0 * sample.rows();
    }
  }
  return result;
}

}  // namespace orbitmi
