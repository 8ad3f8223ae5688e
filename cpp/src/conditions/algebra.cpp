#include "conditions/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/kernels.hpp"

namespace orbitmi {
namespace {

// Short enough for floats to sum well, and for many columns to share the cache.
constexpr std::size_t kRun = 1024;

void add_cross(const float* const* a, std::size_t a_count, const float* const* b,
               std::size_t b_count, kernels::Span span, double* out) {
  const auto kernel = kernels::active().dense.add_cross;
  for (std::size_t begin = span.begin; begin < span.end; begin += kRun) {
    kernel(a, a_count, b, b_count, {begin, std::min(begin + kRun, span.end)}, out);
  }
}

// Turns rows p and q of the matrix by an angle.
void rotate(Matrix& matrix, std::size_t p, std::size_t q, double cosine, double sine) {
  for (std::size_t j = 0; j < matrix.columns(); ++j) {
    const double first = matrix[p][j];
    matrix[p][j] = cosine * first - sine * matrix[q][j];
    matrix[q][j] = sine * first + cosine * matrix[q][j];
  }
}

}  // namespace

std::size_t padded(std::size_t rows) {
  return (rows + kernels::kDenseLanes - 1) / kernels::kDenseLanes * kernels::kDenseLanes;
}

void Dense::allocate(std::size_t rows) {
  constexpr std::size_t kLine = 64;
  rows_ = static_cast<Row>(rows);
  room_ = Buffer<float>(padded(rows) + kLine / sizeof(float));
  void* start = room_.data();
  std::size_t bytes = room_.size() * sizeof(float);
  values_ = static_cast<float*>(std::align(kLine, padded(rows) * sizeof(float), start, bytes));
}

Dense::Dense(std::size_t rows) {
  allocate(rows);
  std::fill_n(values_, padded(rows), 0.0F);
}

Dense Dense::copy() const {
  Dense other;
  other.allocate(rows_);
  std::copy_n(values_, padded(rows_), other.values_);
  return other;
}

void Dense::add(const float* column, double factor) {
  kernels::active().dense.add_multiple(column, static_cast<float>(factor), rows_, data());
}

void Dense::scale(double factor) {
  for (float& value : std::span(values_, rows_)) value *= static_cast<float>(factor);
}

double Dense::mean() const {
  double sums[4] = {};
  for (std::size_t row = 0; row < rows_; row += 4) {
    for (std::size_t i = 0; i < 4; ++i) sums[i] += values_[row + i];
  }
  return (sums[0] + sums[1] + sums[2] + sums[3]) / rows_;
}

double Dense::mean_square() const { return dot(data(), data(), rows_) / rows_; }

double Dense::standardize() {
  const auto centre = static_cast<float>(mean());
  std::for_each_n(data(), rows_, [centre](float& value) { value -= centre; });
  const double deviation = std::sqrt(mean_square());
  if (deviation > 0) scale(1 / deviation);
  return deviation;
}

Dense product(const Dense& a, const Dense& b) {
  Dense result = a.copy();
  for (std::size_t row = 0, rows = a.rows(); row < rows; ++row) result[row] *= b[row];
  return result;
}

void subtract_means(const Partition& groups, Dense& column) {
  const auto group_of = [&](Row row) { return groups.group_of(row); };
  const auto sums = sums_by_group<double>(groups.rows(), groups.groups(), group_of,
                                          [&](Row row) { return column[row]; });
  std::vector<float> mean(sums.size());
  for (Row group = 0; group < groups.groups(); ++group)
    mean[group] = static_cast<float>(sums[group] / groups.size(group));
  for (Row row = 0; row < groups.rows(); ++row) column[row] -= mean[group_of(row)];
}

DenseView view_of(const std::vector<Dense>& columns) {
  DenseView view;
  view.reserve(columns.size());
  for (const Dense& column : columns) view.push_back(column.data());
  return view;
}

void Matrix::add(const Matrix& other, double factor) {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += factor * other.values_[i];
}

double Matrix::trace() const {
  double sum = 0;
  for (std::size_t i = 0; i < rows_; ++i) sum += (*this)[i][i];
  return sum;
}

Matrix cross(const DenseView& a, const DenseView& b, std::size_t rows, const Context& context) {
  constexpr std::size_t kMostShares = 16;
  const std::size_t runs = (rows + kRun - 1) / kRun;
  const std::size_t count = std::clamp<std::size_t>(rows / Context::kBlock, 1, kMostShares);
  std::vector<Matrix> shares(count, Matrix(a.size(), b.size()));
  const auto add_share = [&](std::size_t share) {
    const std::size_t first = runs * share / count * kRun;
    const std::size_t last = std::min(runs * (share + 1) / count * kRun, padded(rows));
    context.serial_blocks(last - first, [&](std::size_t begin, std::size_t end) {
      add_cross(a.data(), a.size(), b.data(), b.size(), {first + begin, first + end},
                shares[share][0]);
    });
  };
  if (count == 1) {
    add_share(0);
  } else {
    context.sized_for(rows * a.size() * b.size() / 1024).parallel_for(count, add_share);
  }
  Matrix sums = std::move(shares[0]);
  for (std::size_t share = 1; share < count; ++share) sums.add(shares[share]);
  for (std::size_t i = 0; a.data() == b.data() && i < a.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) sums[j][i] = sums[i][j];
  }
  return sums;
}

double dot(const float* a, const float* b, std::size_t rows) {
  double sum = 0;
  add_cross(&a, 1, &b, 1, {0, padded(rows)}, &sum);
  return sum;
}

Cholesky::Cholesky(Matrix matrix, double tolerance) : lower_(std::move(matrix)) {
  const std::size_t size = lower_.rows();
  for (std::size_t i = 0; i < size; ++i) {
    double* row = lower_[i];
    for (std::size_t j = 0; j <= i; ++j) {
      const double left = row[j] - std::inner_product(row, row + j, lower_[j], 0.0);
      if (j < i) {
        row[j] = lower_[j][j] > 0 ? left / lower_[j][j] : 0;
      } else {
        row[j] = left > 0 && left > tolerance * row[j] ? std::sqrt(left) : 0;
      }
    }
    std::fill(row + i + 1, row + size, 0.0);
  }
}

std::size_t Cholesky::rank() const {
  std::size_t rank = 0;
  for (std::size_t i = 0; i < lower_.rows(); ++i) rank += lower_[i][i] > 0 ? 1 : 0;
  return rank;
}

std::vector<double> Cholesky::forward(const double* b) const {
  std::vector<double> v(lower_.rows());
  for (std::size_t i = 0; i < v.size(); ++i) {
    const double* row = lower_[i];
    if (row[i] > 0) v[i] = (b[i] - std::inner_product(row, row + i, v.data(), 0.0)) / row[i];
  }
  return v;
}

std::vector<double> Cholesky::solve(const double* b) const {
  std::vector<double> v = forward(b);
  for (std::size_t i = v.size(); i-- > 0;) {
    const double* row = lower_[i];
    v[i] = row[i] > 0 ? v[i] / row[i] : 0;
    for (std::size_t j = 0; j < i; ++j) v[j] -= row[j] * v[i];
  }
  return v;
}

// Jacobi's rotations.
Eigenpairs::Eigenpairs(Matrix matrix) : vectors(matrix.rows(), matrix.rows()) {
  constexpr int kMostSweeps = 30;
  const std::size_t size = matrix.rows();
  Matrix turned(size, size);
  double largest = 0;
  for (std::size_t i = 0; i < size; ++i) {
    turned[i][i] = 1;
    for (std::size_t j = 0; j <= i; ++j) largest = std::max(largest, std::abs(matrix[i][j]));
  }
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (std::size_t p = 0; p < size; ++p) {
      for (std::size_t q = p + 1; q < size; ++q) {
        const double off = matrix[p][q];
        if (!(std::abs(off) > 1e-10 * largest)) continue;
        changed = true;
        const double gap = (matrix[q][q] - matrix[p][p]) / (2 * off);
        const double tangent = std::copysign(1.0, gap) / (std::abs(gap) + std::sqrt(gap * gap + 1));
        const double cosine = 1 / std::sqrt(tangent * tangent + 1);
        const double at_p = matrix[p][p] - tangent * off;
        const double at_q = matrix[q][q] + tangent * off;
        rotate(matrix, p, q, cosine, tangent * cosine);
        rotate(turned, p, q, cosine, tangent * cosine);
        matrix[p][p] = at_p;
        matrix[q][q] = at_q;
        matrix[p][q] = matrix[q][p] = 0;
        for (std::size_t j = 0; j < size; ++j) {
          matrix[j][p] = matrix[p][j];
          matrix[j][q] = matrix[q][j];
        }
      }
    }
  }
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, [&](auto i, auto j) { return matrix[i][i] > matrix[j][j]; });
  for (std::size_t i = 0; i < size; ++i) {
    values.push_back(matrix[order[i]][order[i]]);
    std::copy_n(turned[order[i]], size, vectors[i]);
  }
}

}  // namespace orbitmi
