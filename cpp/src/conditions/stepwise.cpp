#include "conditions/stepwise.hpp"

#include <cmath>

#include "conditions/basis.hpp"

namespace orbitmi {

std::vector<double> least_squares(const DenseView& columns, const Dense& response,
                                  const Context& context) {
  const Row rows = response.rows();
  return Cholesky(cross(columns, columns, rows, context), kCollinear)
      .solve(cross({response.data()}, columns, rows, context)[0]);
}

Dense residual_of(const Dense& response, const DenseView& columns,
                  const std::vector<double>& coefficients) {
  Dense residual = response.copy();
  for (std::size_t i = 0; i < columns.size(); ++i) residual.add(columns[i], -coefficients[i]);
  return residual;
}

namespace {

// The candidates in terms of an orthonormal basis of the columns taken so far.
class Remainders {
 public:
  Remainders(const DenseView& candidates, const Dense& response, const Context& context)
      : candidates_(candidates),
        rows_(response.rows()),
        with_response_(cross({response.data()}, candidates, rows_, context)) {
    for (const float* column : candidates) squares_.push_back(dot(column, column, rows_));
    left_ = squares_;
  }

  void take_all(const DenseView& fixed, const Context& context) {
    const Cholesky factor(cross(fixed, fixed, rows_, context), kCollinear);
    const Matrix products = cross(fixed, candidates_, rows_, context);
    for (std::size_t i = 0; i < fixed.size(); ++i) {
      extend(products[i], factor.lower()[i], factor.lower()[i][i], 0);
    }
  }

  void take(std::size_t pick, const Context& context) {
    std::vector<double> parts;
    parts.reserve(basis_.size());
    for (const std::vector<double>& unit : basis_) parts.push_back(unit[pick]);
    const double length = std::sqrt(left_[pick]);
    extend(cross({candidates_[pick]}, candidates_, rows_, context)[0], parts.data(), length,
           with_response_[0][pick] / length);
  }

  // By how much a candidate would lower the residual sum of squares.
  double drop(std::size_t i) const {
    const double product = with_response_[0][i];
    return left_[i] > 4 * kCollinear * squares_[i] ? product * product / left_[i] : 0;
  }

 private:
  // Adds a column with these products with the candidates, these parts along the basis, and this
  // length beside it.
  void extend(const double* products, const double* parts, double length, double response_part) {
    std::vector<double> unit(products, products + candidates_.size());
    for (std::size_t k = 0; k < basis_.size(); ++k) {
      for (std::size_t i = 0; i < unit.size(); ++i) unit[i] -= parts[k] * basis_[k][i];
    }
    const double inverse = length > 0 ? 1 / length : 0;
    for (std::size_t i = 0; i < unit.size(); ++i) {
      unit[i] *= inverse;
      left_[i] -= unit[i] * unit[i];
      with_response_[0][i] -= unit[i] * response_part;
    }
    basis_.push_back(std::move(unit));
  }

  const DenseView& candidates_;
  Row rows_;
  Matrix with_response_;
  std::vector<double> squares_;
  std::vector<double> left_;
  std::vector<std::vector<double>> basis_;
};

}  // namespace

std::vector<std::size_t> select_forward(const DenseView& fixed, const DenseView& candidates,
                                        const Dense& response, Price price,
                                        const Context& context) {
  // Two columns may fit what neither does alone.
  constexpr std::size_t kPatience = 2;
  Remainders remainders(candidates, response, context);
  remainders.take_all(fixed, context);
  const double total = response.mean_square() * response.rows();
  double left = total;
  double profit = -price.entry;
  double best_profit = 0;
  std::vector<std::size_t> picks;
  std::size_t kept = 0;
  for (std::size_t idle = 0; picks.size() < price.most && idle <= kPatience;) {
    context.check();
    std::size_t pick = 0;
    double drop = 0;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (const double own = remainders.drop(i); own > drop)
        std::tie(pick, drop) = std::pair(i, own);
    }
    if (drop == 0) break;
    const double after = std::max(left - drop, kCollinear * total);
    const auto free = static_cast<double>(response.rows() - fixed.size() - picks.size());
    const double gain = free * std::log(left / after);
    left = after;
    profit += gain - price.each;
    picks.push_back(pick);
    idle = gain > price.each && profit > 0 ? 0 : idle + 1;
    if (profit > best_profit) std::tie(best_profit, kept) = std::pair(profit, picks.size());
    remainders.take(pick, context);
  }
  picks.resize(kept);
  return picks;
}

}  // namespace orbitmi
