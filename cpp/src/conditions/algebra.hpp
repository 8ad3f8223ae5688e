// The little linear algebra that fits need. Results have the same bits on any number of threads
// and at every instruction level.
#pragma once

#include <cstddef>
#include <vector>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/partition.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// The length of a dense column: its rows, then zeros up to a whole number of vectors.
std::size_t padded(std::size_t rows);

// A column of floats, all 0 at first. Whoever writes past the rows must restore the zeros.
class Dense {
 public:
  Dense() = default;
  explicit Dense(std::size_t rows);

  Dense copy() const;
  Row rows() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  float* data() { return values_; }
  const float* data() const { return values_; }
  float& operator[](std::size_t row) { return values_[row]; }
  float operator[](std::size_t row) const { return values_[row]; }

  void add(const float* column, double factor);
  void scale(double factor);
  double mean() const;
  double mean_square() const;
  // To mean 0 and variance 1, unless it is constant. Returns the standard deviation that it had.
  double standardize();

 private:
  void allocate(std::size_t rows);

  Buffer<float> room_;
  float* values_ = nullptr;  // at a cache line, since vectors that straddle two load slowly
  Row rows_ = 0;
};

// The sum of value(row) in each of `groups`.
template <class Sum, class GroupOf, class Value>
std::vector<Sum> sums_by_group(Row rows, Row groups, const GroupOf& group_of, const Value& value) {
  // Additions to one place wait for each other, so each of a few groups gets several.
  const std::size_t copies = groups <= 64 ? 8 : 1;
  std::vector<Sum> sums(copies * groups);
  for (Row row = 0; row < rows; ++row)
    sums[(row & (copies - 1)) * groups + group_of(row)] += value(row);
  for (std::size_t i = groups; i < sums.size(); ++i) sums[i % groups] += sums[i];
  sums.resize(groups);
  return sums;
}

Dense product(const Dense& a, const Dense& b);
void subtract_means(const Partition& groups, Dense& column);

// Padded columns of one length.
using DenseView = std::vector<const float*>;
DenseView view_of(const std::vector<Dense>& columns);

class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : values_(rows * columns), rows_(rows), columns_(columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  double* operator[](std::size_t row) { return values_.data() + row * columns_; }
  const double* operator[](std::size_t row) const { return values_.data() + row * columns_; }

  void add(const Matrix& other, double factor = 1);
  double trace() const;

 private:
  std::vector<double> values_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

// The sums of products of each column of a with each of b, good to about seven digits.
// Passing one view twice halves the work.
Matrix cross(const DenseView& a, const DenseView& b, std::size_t rows, const Context& context);
double dot(const float* a, const float* b, std::size_t rows);

// A symmetric matrix as L L'. A column that those before it explain, but for the share
// `tolerance` of its diagonal entry, is left out: its column of L is 0.
class Cholesky {
 public:
  Cholesky(Matrix matrix, double tolerance);

  const Matrix& lower() const { return lower_; }
  std::size_t rank() const;
  // The solutions of L v = b and of L L' v = b, with 0 for the columns left out.
  std::vector<double> forward(const double* b) const;
  std::vector<double> solve(const double* b) const;

 private:
  Matrix lower_;
};

// Of a symmetric matrix, by descending value.
struct Eigenpairs {
  explicit Eigenpairs(Matrix matrix);

  std::vector<double> values;
  Matrix vectors;  // one in each row
};

}  // namespace orbitmi
