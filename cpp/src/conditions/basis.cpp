#include "conditions/basis.hpp"

#include <algorithm>
#include <utility>

namespace orbitmi {

Dense along(const Direction& direction, const DenseView& coordinates, Row rows) {
  Dense values(rows);
  for (std::size_t i = 0; i < direction.size(); ++i) values.add(coordinates[i], direction[i]);
  return values;
}

Design::Design(const Basis& basis, DenseView inputs, std::size_t dims, Row rows)
    : basis_(&basis), inputs_(std::move(inputs)), dims_(dims), rows_(rows) {
  for (const Direction& direction : basis.directions) {
    directions_.push_back(along(direction, inputs_, rows));
  }
  std::fill_n(owned_.emplace_back(rows).data(), rows, 1.0F);
  for (const Term& term : basis.terms) evaluate(term, owned_.emplace_back(rows));
  columns_ = view_of(owned_);
  columns_.insert(columns_.begin() + 1, inputs_.begin(), inputs_.end());
}

const float* Design::axis(std::size_t number) const {
  return number < dims_ ? inputs_[number] : directions_[number - dims_].data();
}

void Design::evaluate(const Term& term, Dense& out) const {
  std::array<const float*, kernels::kCurveAxes> axes{};
  for (int i = 0; i < term.curve.axes; ++i) axes[i] = axis(term.axis[i]);
  kernels::active().dense.write_curve(term.curve, axes.data(), rows_, out.data());
}

// By central differences, over a fraction of each term's width.
std::vector<Dense> Design::slopes(const std::vector<double>& coefficients) const {
  std::vector<Dense> slopes(dims_ + directions_.size());
  Dense moved(rows_);
  const double* coefficient = coefficients.data() + 1 + inputs_.size();
  for (const Term& term : basis_->terms) {
    for (int i = 0; i < term.curve.axes; ++i) {
      Dense& slope = slopes[term.axis[i]];
      if (slope.empty()) slope = Dense(rows_);
      for (const float step : {-0.2F / term.curve.scale[i], 0.2F / term.curve.scale[i]}) {
        Term shifted = term;
        shifted.curve.centre[i] -= step;
        evaluate(shifted, moved);
        slope.add(moved.data(), *coefficient / (2 * step));
      }
    }
    ++coefficient;
  }
  return slopes;
}

std::vector<Dense> Design::gradient(const std::vector<Dense>& slopes,
                                    const std::vector<double>& coefficients) const {
  std::vector<Dense> gradient;
  for (std::size_t i = 0; i < dims_; ++i) {
    Dense& slope = gradient.emplace_back(slopes[i].empty() ? Dense(rows_) : slopes[i].copy());
    slope.add(columns_[0], coefficients[1 + i]);
    for (std::size_t j = 0; j < directions_.size(); ++j) {
      if (!slopes[dims_ + j].empty()) slope.add(slopes[dims_ + j].data(), basis_->directions[j][i]);
    }
  }
  return gradient;
}

}  // namespace orbitmi
