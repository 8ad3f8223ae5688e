#include "conditions/learn.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "conditions/proposals.hpp"
#include "conditions/stepwise.hpp"

namespace orbitmi {
namespace {

// Past this many coordinates, the model stays linear.
constexpr std::size_t kMostCurvedDims = 128;
constexpr int kMostRounds = 7;
// In twice the log-likelihood: what a term must add, and what a round must add to earn another.
constexpr double kTermPrice = 7;
constexpr double kLeastGain = 20;
// Curves follow a function no closer than this.
constexpr double kSmoothNoise = 2e-3;

double length_of(const Direction& direction) {
  return std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0));
}

Direction resized(Direction direction, double length) {
  const double factor = length / length_of(direction);
  for (double& weight : direction) weight *= factor;
  return direction;
}

class Learner {
 public:
  Learner(const Condition& condition, Dense response, DenseView inputs, const Context& context)
      : context_(context),
        inputs_(std::move(inputs)),
        dims_(condition.coordinates.size()),
        curved_(condition.curved),
        rows_(response.rows()),
        all_rows_(condition.rows),
        response_(std::move(response)) {}

  Model run() {
    refit();
    if (noise_ < kCollinear) return {};
    beside_line_ = residual_.copy();
    Direction line(coefficients_.begin() + 1, coefficients_.begin() + 1 + std::ptrdiff_t(dims_));
    double gain = 0;
    for (int round = 0; round < kMostRounds && noise_ > kSmoothNoise; ++round) {
      const double before = cost();
      Axes axes = lay_axes();
      if (round == 0 && dims_ > 1 && length_of(line) > 0) axes.ridges.push_back(add(line));
      select(axes, round);
      if (basis_.terms.empty() || (round == 0 && !rests_on_many_rows())) return {};
      if (dims_ > 1) turn_ridges();
      find_bends();
      gain = before - cost();
      if (round > 0 && gain < kLeastGain) break;
    }
    // With noise, the rounds would have stopped gaining by now.
    const bool is_noiseless = noise_ <= kSmoothNoise || (noise_ < 0.05 && gain > 0.1 * rows_);
    return {std::move(basis_), std::move(bends_), steep_slope(), is_noiseless};
  }

 private:
  double cost() const {
    return 2 * rows_ * std::log(noise_) + kTermPrice * static_cast<double>(basis_.terms.size());
  }

  // Narrow curves gain a lot from a few outliers, but those count as few in this test.
  bool rests_on_many_rows() const {
    Dense products(rows_);
    for (Row row = 0; row < rows_; ++row) {
      products[row] = beside_line_[row] * (beside_line_[row] - residual_[row]);
    }
    const double mean = products.mean();
    const double least = 10 + 4 * static_cast<double>(basis_.terms.size());
    return mean * mean * rows_ > std::min(least, 24.0) * products.mean_square() ||
           residual_.mean_square() < 0.4 * beside_line_.mean_square();
  }

  void refit() {
    design_ = std::make_unique<Design>(basis_, inputs_, dims_, rows_);
    coefficients_ = least_squares(design_->columns(), response_, context_);
    residual_ = residual_of(response_, design_->columns(), coefficients_);
    noise_ = std::sqrt(residual_.mean_square() + 1e-14);
  }

  std::size_t add(const Direction& direction) {
    basis_.directions.push_back(resized(direction, 1));
    return dims_ + basis_.directions.size() - 1;
  }

  Axes lay_axes() {
    Axes axes{dims_, curved_, {}, {}, {}};
    for (const Term& term : basis_.terms) {
      const bool is_new = std::ranges::find(axes.ridges, term.axis[0]) == axes.ridges.end();
      if (is_ridge(term) && is_new && axes.ridges.size() < 3) axes.ridges.push_back(term.axis[0]);
    }
    if (dims_ == 1) return axes;
    for (const Direction& bend : bends_) {
      axes.metric.push_back(add(bend));
      axes.stretch.push_back(std::pow(length_of(bend) / length_of(bends_[0]), 0.7));
      if (axes.metric.size() <= 2) axes.ridges.push_back(axes.metric.back());
    }
    for (std::size_t i = 0; bends_.empty() && dims_ <= kernels::kCurveAxes && i < dims_; ++i) {
      axes.metric.push_back(i);
      axes.stretch.push_back(1);
    }
    if (const auto bowl = find_bowl()) axes.ridges.push_back(add(*bowl));
    return axes;
  }

  bool is_ridge(const Term& term) const { return term.curve.axes == 1 && term.axis[0] >= dims_; }

  // An even function of one direction shows in no slope, but in the residual's second moments
  // (Li 1992).
  std::optional<Direction> find_bowl() const {
    if (dims_ < 3) return std::nullopt;
    const DenseView coordinates(inputs_.begin(), inputs_.begin() + std::ptrdiff_t(dims_));
    std::vector<Dense> weighted;
    for (const float* coordinate : coordinates) {
      Dense& column = weighted.emplace_back(rows_);
      for (Row row = 0; row < rows_; ++row) column[row] = coordinate[row] * residual_[row];
    }
    const Eigenpairs moments(cross(view_of(weighted), coordinates, rows_, context_));
    const std::size_t end = moments.values[0] > -moments.values.back() ? 0 : dims_ - 1;
    const double by_chance = (2 * std::sqrt(dims_) + 2.5) * std::sqrt(rows_) * noise_;
    if (std::abs(moments.values[end]) < by_chance) return std::nullopt;
    return Direction(moments.vectors[end], moments.vectors[end] + dims_);
  }

  void select(const Axes& axes, int round) {
    std::vector<Term> offered = std::exchange(basis_.terms, {});
    const Design linear(basis_, inputs_, dims_, rows_);
    propose(offered, axes, linear, residual_, round);
    while (pool_.size() < offered.size()) pool_.emplace_back(rows_);
    context_.sized_for(offered.size() * rows_ / 256).parallel_for(offered.size(), [&](auto i) {
      linear.evaluate(offered[i], pool_[i]);
    });
    DenseView candidates = view_of(pool_);
    candidates.resize(offered.size());

    // Once the model is curved, a term too many does less harm than one too few. That holds even
    // more where the subsample is a small part of the rows.
    const double each = kTermPrice * (all_rows_ > 2 * rows_ ? 0.7 : 1);
    const double chance = 2 * std::log(static_cast<double>(offered.size())) + 2;
    const std::size_t most = std::min<std::size_t>((rows_ - linear.columns().size()) / 8, 160);
    for (const std::size_t pick : select_forward(linear.columns(), candidates, beside_line_,
                                                 {chance - each, each, most}, context_)) {
      basis_.terms.push_back(offered[pick]);
    }
    drop_unused_directions();
    refit();
  }

  void drop_unused_directions() {
    std::vector<Direction> old = std::exchange(basis_.directions, {});
    std::vector<std::size_t> moved(old.size());
    for (Term& term : basis_.terms) {
      for (int i = 0; i < term.curve.axes; ++i) {
        if (term.axis[i] < dims_) continue;
        std::size_t& place = moved[term.axis[i] - dims_];
        if (place == 0) {
          place = dims_ + basis_.directions.size();
          basis_.directions.push_back(std::move(old[term.axis[i] - dims_]));
        }
        term.axis[i] = static_cast<std::uint16_t>(place);
      }
    }
  }

  // A step of Gauss and Newton's method on the directions of the first ridges, if it helps.
  void turn_ridges() {
    std::vector<std::size_t> turned;
    const std::size_t most = std::min<std::size_t>(3, rows_ / (16 * dims_));
    for (const Term& term : basis_.terms) {
      const bool is_new = std::ranges::find(turned, term.axis[0]) == turned.end();
      if (is_ridge(term) && is_new && turned.size() < most) turned.push_back(term.axis[0]);
    }
    if (turned.empty()) return;
    const std::vector<Dense> slopes = design_->slopes(coefficients_);
    DenseView columns = design_->columns();
    std::vector<Dense> tangents;
    for (const std::size_t axis : turned) {
      for (std::size_t i = 0; i < dims_; ++i) {
        Dense& tangent = tangents.emplace_back(rows_);
        for (Row row = 0; row < rows_; ++row) tangent[row] = slopes[axis][row] * inputs_[i][row];
        columns.push_back(tangent.data());
      }
    }
    const std::vector<double> solved = least_squares(columns, response_, context_);
    const std::vector<Direction> before = basis_.directions;
    const double noise_before = noise_;
    for (const double share : {1.0, 0.3, 0.0}) {
      const double* change = solved.data() + solved.size() - tangents.size();
      for (const std::size_t axis : turned) {
        for (std::size_t i = 0; i < dims_; ++i) {
          basis_.directions[axis - dims_][i] = before[axis - dims_][i] + share * *change++;
        }
      }
      refit();
      if (noise_ < noise_before) break;
    }
  }

  void find_bends() {
    gradient_ = design_->gradient(design_->slopes(coefficients_), coefficients_);
    const DenseView view = view_of(gradient_);
    Matrix spread = cross(view, view, rows_, context_);
    std::vector<double> mean;
    mean.reserve(dims_);
    for (const Dense& slope : gradient_) mean.push_back(slope.mean());
    for (std::size_t i = 0; i < dims_; ++i) {
      for (std::size_t j = 0; j < dims_; ++j)
        spread[i][j] = spread[i][j] / rows_ - mean[i] * mean[j];
    }
    const Eigenpairs found(std::move(spread));
    bends_.clear();
    for (std::size_t i = 0; i < std::min<std::size_t>(dims_, kernels::kCurveAxes); ++i) {
      if (!(found.values[i] > 1e-3 * found.values[0])) break;
      bends_.push_back(resized({found.vectors[i], found.vectors[i] + dims_},
                               std::sqrt(found.values[i]) / noise_));
    }
  }

  // Well above the median slope, and at least three times the noise to a standard deviation.
  double steep_slope() const {
    std::vector<float> squares(rows_);
    for (const Dense& slope : gradient_) {
      for (Row row = 0; row < rows_; ++row) squares[row] += slope[row] * slope[row];
    }
    const auto usual = squares.begin() + std::ptrdiff_t(rows_ * 0.6);
    std::ranges::nth_element(squares, usual);
    const double steep = std::max(3.0, 2.5 * std::sqrt(*usual) / noise_);
    return std::sqrt(std::ranges::max(squares)) / noise_ > 0.7 * steep ? steep : 0;
  }

  const Context& context_;
  DenseView inputs_;
  std::size_t dims_;
  std::size_t curved_;
  Row rows_;
  Row all_rows_;
  Dense response_;
  Dense beside_line_;  // what a linear model leaves of it
  Basis basis_;
  std::unique_ptr<Design> design_;
  std::vector<double> coefficients_;
  Dense residual_;
  double noise_ = 0;
  std::vector<Dense> gradient_;
  std::vector<Direction> bends_;
  std::vector<Dense> pool_;
};

}  // namespace

Model learn(const Condition& condition, const Dense& response, const std::vector<Dense>& past,
            const Context& context) {
  const std::size_t dims = condition.coordinates.size();
  Dense sampled = condition.subsample(response);
  if (dims == 0 || dims > kMostCurvedDims || sampled.rows() < dims + past.size() + 9) return {};
  DenseView inputs =
      view_of(condition.subsampled.empty() ? condition.coordinates : condition.subsampled);
  std::vector<Dense> sampled_past;
  for (const Dense& column : past) {
    inputs.push_back(sampled_past.emplace_back(condition.subsample(column)).data());
  }
  return Learner(condition, std::move(sampled), std::move(inputs), context).run();
}

}  // namespace orbitmi
