#include "conditions/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace orbitmi {
namespace {

constexpr Row kMostTerms = 64;
constexpr Row kRowsPerTerm = 10;
constexpr Row kEnoughRows = 4096;

double dot(const std::vector<double>& a, const std::vector<double>& b, std::size_t size) {
  return std::inner_product(a.data(), a.data() + size, b.data(), 0.0);
}

}  // namespace

// Calls body(row, its terms) for every step-th row. The most useful terms come first.
template <class Body>
void Trend::for_rows(Row step, const Context& context, const Body& body) const {
  constexpr Row kRowsPerCheck = 256;
  const std::size_t dims = columns_.size();
  std::vector<double> uniform(dims);
  std::vector<double> terms(size_);
  for (Row row = 0, seen = 1; row < columns_[0]->rows(); row += step, ++seen) {
    if (seen % kRowsPerCheck == 0) context.check();
    std::size_t count = 0;
    const auto add = [&](double term) {
      if (count < size_) terms[count++] = term;
    };
    add(1);
    for (std::size_t i = 0; i < dims; ++i) {
      const Column& column = *columns_[i];
      uniform[i] = 2.0 * column.scores()[row] / (column.rows() << column.shift()) - 1;
      add(normal_[i][row]);
    }
    for (const double u : uniform) add(u);
    for (std::size_t gap = 0; gap < dims && count < size_; ++gap) {
      for (std::size_t i = gap; i < dims; ++i) add(normal_[i][row] * normal_[i - gap][row]);
    }
    for (const double u : uniform) add(u * u);
    for (const double u : uniform) add(u * u * u);
    for (const double u : uniform) add(u * u * u * u);
    body(row, terms);
  }
}

Trend::Trend(const Columns& columns, const std::vector<Buffer<double>>& normal,
             const Context& context)
    : columns_(columns),
      normal_(normal),
      size_(std::clamp<std::size_t>(std::min(columns[0]->rows() / kRowsPerTerm, kMostTerms),
                                    1 + columns.size(),
                                    1 + columns.size() * (columns.size() + 11) / 2)),
      step_(columns[0]->rows() / kEnoughRows + 1),
      factor_(size_, std::vector<double>(size_)) {
  for_rows(step_, context, [&](Row, const std::vector<double>& terms) {
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) factor_[i][j] += terms[i] * terms[j];
    }
  });
  const double ridge = 1e-6 * factor_[0][0];  // for collinear terms
  for (std::size_t i = 0; i < size_; ++i) {
    std::vector<double>& row = factor_[i];
    for (std::size_t j = 0; j < i; ++j) row[j] = (row[j] - dot(row, factor_[j], j)) / factor_[j][j];
    row[i] = std::sqrt(std::max(row[i] - dot(row, row, i), 0.0) + ridge);
  }
}

Buffer<double> Trend::fit(const Buffer<double>& response, const Context& context) const {
  std::vector<double> weights(size_);
  for_rows(step_, context, [&](Row row, const std::vector<double>& terms) {
    for (std::size_t i = 0; i < size_; ++i) weights[i] += terms[i] * response[row];
  });
  for (std::size_t i = 0; i < size_; ++i) {
    weights[i] = (weights[i] - dot(factor_[i], weights, i)) / factor_[i][i];
  }
  for (std::size_t i = size_; i-- > 0;) {
    weights[i] /= factor_[i][i];
    for (std::size_t j = 0; j < i; ++j) weights[j] -= factor_[i][j] * weights[i];
  }
  Buffer<double> fitted(response.size());
  for_rows(1, context, [&](Row row, const std::vector<double>& terms) {
    fitted[row] = dot(terms, weights, size_);
  });
  return fitted;
}

}  // namespace orbitmi
