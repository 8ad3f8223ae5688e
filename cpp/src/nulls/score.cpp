#include "nulls/score.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <list>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

#include "nulls/centred.hpp"

namespace orbitmi {
namespace {

// The shares of the level that go to the leading features, to all other pairs of features, and to a
// leading product whose sign turns with the condition.
constexpr double kLeadingShare = 0.56;
constexpr double kOthersShare = 0.31;
constexpr double kTurningShare = 0.13;

// Centring costs a row of each group, and smaller groups leave less of a model's error.
constexpr Row kGroupRows = 7;
constexpr Row kSeriesGroupRows = 15;
constexpr std::size_t kMostJoint = 64;
constexpr std::size_t kMostTurners = 12;

// Abramowitz and Stegun, 26.4.4 and 26.4.5.
double chi2_tail(double statistic, std::size_t df) {
  if (df == 0 || !(statistic > 0)) return 1;
  const double half = statistic / 2;
  const bool odd = df % 2 == 1;
  double tail = odd ? std::erfc(std::sqrt(half)) : 0;
  double term = std::exp(-half) * (odd ? 2 * std::sqrt(half / std::numbers::pi) : 1);
  for (std::size_t i = odd ? 3 : 2; i <= df; i += 2) {
    tail += term;
    term *= statistic / static_cast<double>(i);
  }
  return std::min(tail, 1.0);
}

double correlation(const Dense& a, const Dense& b) {
  const double scale = std::sqrt(a.mean_square() * b.mean_square()) * a.rows();
  return scale > 0 ? std::clamp(dot(a.data(), b.data(), a.rows()) / scale, -1.0, 1.0)
                   : ResidualScore::kNone;
}

// Centred mid-ranks, of values rounded to a thousandth of their standard deviation.
Dense ranks_of(const Dense& column) {
  constexpr float kMiddle = 4096;
  const auto scale = static_cast<float>(1000 / std::sqrt(column.mean_square() + 1e-30));
  Dense ranks(column.rows());
  for (Row row = 0; row < ranks.rows(); ++row) {
    ranks[row] = std::clamp(column[row] * scale + kMiddle, 0.0F, 2 * kMiddle - 1);
  }
  std::vector<Row> count(2 * std::size_t{4096});
  for (Row row = 0; row < ranks.rows(); ++row) ++count[static_cast<int>(ranks[row])];
  std::vector<float> rank(count.size());
  Row below = 0;
  for (std::size_t i = 0; i < count.size(); below += count[i++]) {
    rank[i] = static_cast<float>(2.0 * below + count[i] - ranks.rows());
  }
  for (Row row = 0; row < ranks.rows(); ++row) ranks[row] = rank[static_cast<int>(ranks[row])];
  return ranks;
}

struct Feature {
  const Centred& centred;
  const Fit* fit;
  bool leads;
  std::optional<double> misfit;  // found only if a p-value hangs on it
};

// The largest of several squared z-scores, and Bonferroni's bound on its p-value.
struct Largest {
  void add(double square) {
    most = std::max(most, square);
    ++count;
  }
  double pvalue() const { return std::min(count * chi2_tail(most, 1), 1.0); }

  double most = 0;
  double count = 0;
};

class Score {
 public:
  Score(const Fitted& fitted, const Units& units, const Context& context)
      : fitted_(fitted),
        units_(units.starts),
        context_(context),
        rows_(fitted.condition->rows),
        centring_(Groups(*fitted.condition, fitted.x, fitted.y,
                         fitted.condition->timeline.empty() ? kGroupRows : kSeriesGroupRows,
                         context)),
        x_(features_of(fitted.x)),
        y_(features_of(fitted.y)) {
    // Each model takes a part of the noise, and where both take the same part, the residuals'
    // squares understate the variance of their products.
    const auto spent = [&](const Fits& fits) {
      double most = 0;
      for (const Fit* fit : fits) most = std::max(most, fit->spent);
      return fitted.condition->is_exact() ? 0 : most;
    };
    inflation_ =
        units.inflation * rows_ / std::max(rows_ - std::min(spent(fitted.x), spent(fitted.y)), 1.0);
    loss_ = centring_.centring_loss(x_[0].centred, y_[0].centred);
  }

  ResidualScore run() {
    least_doubt_ = doubt(x_[0], y_[0]);
    ResidualScore score{.doubt = least_doubt_};
    std::vector<std::pair<Feature*, Feature*>> leading;
    Largest others;
    for (Feature& a : x_) {
      for (Feature& b : y_) {
        context_.check();
        if (a.leads && b.leads) {
          leading.emplace_back(&a, &b);
        } else {
          others.add(square_of(a, b));
        }
      }
    }
    score.linear_pvalue = joint_pvalue(leading);
    score.pvalue = score.linear_pvalue / kLeadingShare;
    double shares = kLeadingShare;
    for (const auto& [family, share] :
         {std::pair(others, kOthersShare), {turning(), kTurningShare}}) {
      if (family.count == 0) continue;
      score.pvalue = std::min(score.pvalue, family.pvalue() / share);
      shares += share;
    }
    score.pvalue = std::min(score.pvalue * shares, 1.0);
    return score;
  }

  void correlate(ResidualScore& score) const {
    const Dense& a = x_[0].centred.values;
    const Dense& b = y_[0].centred.values;
    score.bounded_pearson = correlation(a, b);
    score.spearman = correlation(ranks_of(a), ranks_of(b));
    score.pearson = correlation(centring_(fitted_.x[0]->residual).values,
                                centring_(fitted_.y[0]->residual).values);
  }

 private:
  std::vector<Feature> features_of(const Fits& fits) {
    std::vector<Feature> features;
    for (const Fit* fit : fits) {
      const auto centre = [&] {
        std::vector<Centred> each;
        for (const Dense& feature : fit->features) {
          context_.check();
          each.push_back(centring_(feature));
        }
        return each;
      };
      const auto& centred =
          centring_.is_fixed() ? fit->centred.get(centre) : own_.emplace_back(centre());
      for (std::size_t i = 0; i < centred.size(); ++i)
        features.push_back({centred[i], fit, i < fit->leading, {}});
    }
    return features;
  }

  // Sums of a * b that are independent of each other. Independent rows share a sum with those a
  // fixed stride away, which keeps the sums few.
  Dense unit_sums(const Dense& a, const Dense& b) const {
    constexpr Row kStride = 2048;
    Dense sums(units_.empty() ? std::min(rows_, kStride) : units_.size() - 1);
    for (Row first = 0; units_.empty() && first < rows_; first += kStride) {
      const std::size_t count = std::min(kStride, rows_ - first);
      float* out = sums.data();
      const float* u = a.data() + first;
      const float* v = b.data() + first;
      for (std::size_t i = 0; i < count; ++i) out[i] += u[i] * v[i];
    }
    for (std::size_t unit = 0; unit + 1 < units_.size(); ++unit) {
      sums[unit] = static_cast<float>(std::inner_product(
          a.data() + units_[unit], a.data() + units_[unit + 1], b.data() + units_[unit], 0.0));
    }
    return sums;
  }

  // By the inequality of Cauchy and Schwarz.
  double doubt(Feature& a, Feature& b) const {
    if (fitted_.condition->is_exact()) return 0;
    for (Feature* feature : {&a, &b}) {
      if (!feature->misfit) feature->misfit = centring_.misfit(feature->centred);
      if (feature->misfit == 0) return 0;
    }
    const double bound = std::sqrt(a.misfit.value_or(0) * b.misfit.value_or(0));
    // A model of a noiseless column fits its own errors, and so hides most of them.
    return a.fit->is_nearly_determined && b.fit->is_nearly_determined && bound > 0.1 ? 1 : bound;
  }

  // The total of the sums, less what the two models' errors could have put there.
  double beyond_doubt(const Dense& sums, double variance, Feature& a, Feature& b) const {
    const double total = sums.mean() * sums.rows();
    if (total * total < 2 * variance) return total;
    const double share = std::max(doubt(a, b), least_doubt_);
    if (share == 0) return total;
    const double scale =
        rows_ * std::sqrt(a.centred.values.mean_square() * b.centred.values.mean_square());
    return std::copysign(std::max(std::abs(total) - share * scale, 0.0), total);
  }

  // The sums' own squares allow for rows that differ in spread. They fail where a few large
  // products have not turned up, which the variance over shuffles within groups foresees.
  double variance_of(const Dense& sums, double shuffled) const {
    return inflation_ * std::max(loss_ * sums.mean_square() * sums.rows(), shuffled);
  }

  static double shuffled_variance(const Feature& a, const Feature& b) {
    return dot(a.centred.spread.data(), b.centred.spread.data(), a.centred.spread.rows());
  }

  // A curve of a series takes in a condition's changes at a rate that follows the series' level,
  // which its model misses. Products of two such errors drift as slowly as the levels do.
  double variance_by_drift(const Dense& sums) const {
    constexpr Row kStretches = 8;
    if (!fitted_.condition->has_more_than_clock() || sums.rows() < 2 * kStretches) return 0;
    std::array<double, kStretches> totals{};
    const double mean = sums.mean();
    for (std::size_t i = 0; i < sums.rows(); ++i)
      totals[i * kStretches / sums.rows()] += sums[i] - mean;
    return std::inner_product(totals.begin(), totals.end(), totals.begin(), 0.0) * kStretches /
           (kStretches - 1);
  }

  double square_of(const Dense& sums, double shuffled, Feature& a, Feature& b) const {
    const double variance = std::max(variance_of(sums, shuffled), variance_by_drift(sums));
    const double total = beyond_doubt(sums, variance, a, b);
    return variance > 0 ? total * total / variance : 0;
  }

  double square_of(Feature& a, Feature& b) const {
    return square_of(unit_sums(a.centred.values, b.centred.values), shuffled_variance(a, b), a, b);
  }

  double joint_pvalue(const std::vector<std::pair<Feature*, Feature*>>& pairs) const {
    const std::size_t units = units_.empty() ? rows_ : units_.size() - 1;
    if (pairs.size() > std::min(kMostJoint, units / 4)) {
      Largest largest;
      for (const auto& [a, b] : pairs) largest.add(square_of(*a, *b));
      return largest.pvalue();
    }
    std::vector<Dense> sums;
    sums.reserve(pairs.size());
    for (const auto& [a, b] : pairs)
      sums.push_back(unit_sums(a->centred.values, b->centred.values));
    const DenseView view = view_of(sums);
    Matrix covariance(pairs.size(), pairs.size());
    covariance.add(cross(view, view, sums[0].rows(), context_), inflation_ * loss_);
    std::vector<double> totals;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto& [a, b] = pairs[i];
      covariance[i][i] = variance_of(sums[i], shuffled_variance(*a, *b));
      totals.push_back(beyond_doubt(sums[i], covariance[i][i], *a, *b));
    }
    const Cholesky factor(std::move(covariance), 1e-4);
    const std::vector<double> z = factor.forward(totals.data());
    return chi2_tail(std::inner_product(z.begin(), z.end(), z.begin(), 0.0), factor.rank());
  }

  Largest turning() {
    const Condition& condition = *fitted_.condition;
    Largest largest;
    if (condition.is_exact()) return largest;
    std::vector<const Dense*> turners;
    for (const Fit* fit : {fitted_.x[0], fitted_.y[0]}) {
      const bool is_coordinate = condition.is_line() && condition.timeline.empty();
      if (!fit->drifts.empty() && !is_coordinate) turners.push_back(fit->drifts.data());
    }
    for (const Dense& coordinate : condition.coordinates) turners.push_back(&coordinate);
    turners.resize(std::min(turners.size(), kMostTurners));

    const Dense products = product(x_[0].centred.values, y_[0].centred.values);
    const Dense shuffled = centring_.shuffled_variance(x_[0].centred, y_[0].centred);
    for (const Dense* turner : turners) {
      context_.check();
      Dense sign = turner->copy();
      sign.standardize();
      for (Row row = 0; row < rows_; ++row) sign[row] = std::min(std::max(sign[row], -1.5F), 1.5F);
      const double variance = dot(product(sign, sign).data(), shuffled.data(), rows_);
      largest.add(square_of(unit_sums(products, sign), variance, x_[0], y_[0]));
    }
    return largest;
  }

  const Fitted& fitted_;
  const std::vector<Row>& units_;
  const Context& context_;
  Row rows_;
  Centring centring_;
  std::list<std::vector<Centred>> own_;
  std::vector<Feature> x_;
  std::vector<Feature> y_;
  double inflation_ = 1;
  double loss_ = 1;
  double least_doubt_ = 0;  // that of the first features, whose errors the others inherit
};

}  // namespace

ResidualScore score_test(const Fitted& fitted, const Units& units, const Context& context) {
  if (is_determined(fitted.x) || is_determined(fitted.y)) return {.doubt = 1};
  Score score(fitted, units, context);
  ResidualScore result = score.run();
  const auto is_ordered = [](const Fits& fits) { return fits.size() == 1 && fits[0]->is_ordered; };
  if (is_ordered(fitted.x) && is_ordered(fitted.y) && !fitted.condition->is_exact()) {
    score.correlate(result);
  }
  return result;
}

}  // namespace orbitmi
