// The functions of a condition that a model is made of, and their values on some rows.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "conditions/algebra.hpp"
#include "kernels/kernels.hpp"

namespace orbitmi {

// A curve over a few axes. The first axes are the coordinates, and the directions follow.
struct Term {
  kernels::Curve curve;
  std::array<std::uint16_t, kernels::kCurveAxes> axis{};
};

// A weight for each coordinate.
using Direction = std::vector<double>;

// A constant, a line in each input, and these terms.
struct Basis {
  std::vector<Direction> directions;
  std::vector<Term> terms;
};

Dense along(const Direction& direction, const DenseView& coordinates, Row rows);

class Design {
 public:
  // The first `dims` inputs are the coordinates. The arguments must outlive the design.
  Design(const Basis& basis, DenseView inputs, std::size_t dims, Row rows);

  // The constant, the inputs and the terms.
  const DenseView& columns() const { return columns_; }
  const float* axis(std::size_t number) const;
  void evaluate(const Term& term, Dense& out) const;

  // Given a coefficient for each column, the slope along each axis of the terms that use it.
  // Empty for an axis that none uses.
  std::vector<Dense> slopes(const std::vector<double>& coefficients) const;
  // From those, the whole model's slope along each coordinate.
  std::vector<Dense> gradient(const std::vector<Dense>& slopes,
                              const std::vector<double>& coefficients) const;

 private:
  const Basis* basis_;
  DenseView inputs_;
  std::size_t dims_;
  Row rows_;
  std::vector<Dense> directions_;
  std::vector<Dense> owned_;
  DenseView columns_;
};

// Floats cannot tell a column from those before it when they leave less than this share of it.
inline constexpr double kCollinear = 4e-6;

}  // namespace orbitmi
