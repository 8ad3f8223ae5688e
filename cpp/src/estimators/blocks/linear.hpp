// Blocks of dense columns, and the straight-line relations between two of them.
#pragma once

#include <cstddef>
#include <vector>

#include "conditions/basis.hpp"

namespace orbitmi::blocks {

// Each has mean 0, unless it is said otherwise.
using Features = std::vector<Dense>;

// What the steps of one estimate share.
struct Frame {
  Row rows;
  // How many independent rows they are worth.
  double worth;
  const Context& context;

  // The means of the products of each column of a with each of b.
  Matrix covariance(const DenseView& a, const DenseView& b) const;
  // Uncorrelated columns of variance 1 that span these, but for directions of less variance.
  Features whiten(const Features& columns, double least) const;
  // Takes out of the columns what the white ones explain.
  void deflate(Features& columns, const Features& white) const;
  Dense deflated(const Dense& column, const Features& white) const;
};

Features copy_of(const Features& columns);

// The value that chi-squared passes about as rarely as a normal passes `sigmas`.
double chi2_limit(double freedom, double sigmas);

// The pairs of directions in which two white blocks are most correlated (Hotelling 1936).
class Canonical {
 public:
  // The arguments must outlive it.
  Canonical(const Features& x, const Features& y, const Frame& frame);

  // The Gaussian formula, less its bias.
  double information() const;
  std::size_t size() const { return correlations_.size(); }
  // How many pairs are more correlated than chance would make them.
  std::size_t significant() const { return significant_; }
  double correlation(std::size_t pair) const { return correlations_[pair]; }
  Dense x(std::size_t pair) const;
  Dense y(std::size_t pair) const;

 private:
  const Features& x_;
  const Features& y_;
  const Frame& frame_;
  std::vector<double> correlations_;
  std::vector<Direction> x_weights_;
  std::vector<Direction> y_weights_;
  std::size_t significant_ = 0;
};

// A matrix's singular values that are not 0, largest first, with their vectors.
struct Singular {
  explicit Singular(const Matrix& matrix);

  std::vector<double> values;
  std::vector<Direction> left;
  std::vector<Direction> right;
};

// The value that a matrix of standard normal noise has a singular value above about once in a
// thousand (Johnstone 2001).
double singular_limit(std::size_t rows, std::size_t columns);

}  // namespace orbitmi::blocks
