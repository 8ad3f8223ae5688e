#include "estimators/blocks/linear.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "estimators/copula.hpp"

namespace orbitmi::blocks {

Matrix Frame::covariance(const DenseView& a, const DenseView& b) const {
  context.check();
  Matrix means(a.size(), b.size());
  if (!a.empty() && !b.empty()) means.add(cross(a, b, rows, context), 1.0 / rows);
  return means;
}

Features Frame::whiten(const Features& columns, double least) const {
  const DenseView view = view_of(columns);
  const Eigenpairs axes(covariance(view, view));
  Features white;
  for (std::size_t i = 0; i < view.size() && axes.values[i] > least; ++i) {
    context.check();
    white.push_back(along({axes.vectors[i], axes.vectors[i] + view.size()}, view, rows));
    white.back().scale(1 / std::sqrt(axes.values[i]));
  }
  return white;
}

void Frame::deflate(Features& columns, const Features& white) const {
  const Matrix parts = covariance(view_of(columns), view_of(white));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    context.check();
    for (std::size_t j = 0; j < white.size(); ++j) columns[i].add(white[j].data(), -parts[i][j]);
  }
}

Dense Frame::deflated(const Dense& column, const Features& white) const {
  Features one;
  one.push_back(column.copy());
  deflate(one, white);
  return std::move(one[0]);
}

Features copy_of(const Features& columns) {
  Features copies;
  for (const Dense& column : columns) copies.push_back(column.copy());
  return copies;
}

// Wilson and Hilferty's approximation.
double chi2_limit(double freedom, double sigmas) {
  const double variance = 2 / (9 * std::max(freedom, 1.0));
  const double root = 1 - variance + sigmas * std::sqrt(variance);
  return std::max(freedom, 1.0) * root * root * root;
}

Singular::Singular(const Matrix& matrix) {
  const bool tall = matrix.rows() > matrix.columns();
  Matrix wide = tall ? Matrix(matrix.columns(), matrix.rows()) : matrix;
  for (std::size_t i = 0; tall && i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.columns(); ++j) wide[j][i] = matrix[i][j];
  }
  const std::size_t size = wide.rows();
  Matrix gram(size, size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      gram[i][j] = gram[j][i] = std::inner_product(wide[i], wide[i] + wide.columns(), wide[j], 0.0);
    }
  }
  const Eigenpairs axes(std::move(gram));
  for (std::size_t i = 0; i < size && axes.values[i] > 1e-14; ++i) {
    values.push_back(std::sqrt(axes.values[i]));
    left.emplace_back(axes.vectors[i], axes.vectors[i] + size);
    Direction& other = right.emplace_back(wide.columns());
    for (std::size_t j = 0; j < size; ++j) {
      const double weight = left[i][j] / values[i];
      for (std::size_t k = 0; k < other.size(); ++k) other[k] += weight * wide[j][k];
    }
  }
  if (tall) std::swap(left, right);
}

double singular_limit(std::size_t rows, std::size_t columns) {
  return std::sqrt(rows) + std::sqrt(columns) + 1.5;
}

Canonical::Canonical(const Features& x, const Features& y, const Frame& frame)
    : x_(x), y_(y), frame_(frame) {
  Singular pairs(frame.covariance(view_of(x), view_of(y)));
  correlations_ = std::move(pairs.values);
  x_weights_ = std::move(pairs.left);
  y_weights_ = std::move(pairs.right);
  const double limit = singular_limit(x.size(), y.size()) / std::sqrt(frame.worth);
  significant_ = std::ranges::count_if(correlations_, [&](double r) { return r > limit; });
}

double Canonical::information() const {
  const double least = least_unexplained(frame_.rows);
  double clear = 0;
  double faint = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const double r = correlations_[i];
    (i < significant_ ? clear : faint) -= 0.5 * std::log(std::max(1 - r * r, least));
  }
  const std::size_t across = x_.size() - significant_;
  const std::size_t down = y_.size() - significant_;
  const double freedom = frame_.worth - 1;
  const double chance = gaussian_bias(across, down, freedom - static_cast<double>(significant_));
  clear -= gaussian_bias(x_.size(), y_.size(), freedom) - chance;
  faint -= chance;
  // With few rows for the columns the faint pairs are mostly noise, so unless they are clear
  // together, they count only so far as leaves them as steady as a k-NN estimate.
  const double variance = 2 * chance * chance / std::max(static_cast<double>(across * down), 1.0);
  if (faint < 3 * std::sqrt(variance)) faint /= std::max(1.0, 4 * frame_.worth * variance);
  return clear + faint;
}

Dense Canonical::x(std::size_t pair) const {
  return along(x_weights_[pair], view_of(x_), frame_.rows);
}

Dense Canonical::y(std::size_t pair) const {
  return along(y_weights_[pair], view_of(y_), frame_.rows);
}

}  // namespace orbitmi::blocks
