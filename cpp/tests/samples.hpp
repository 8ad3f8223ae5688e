// Seeded data, and points laid out as a tree takes them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "orbitmi/orbitmi.hpp"

namespace orbitmi::test {

using Values = std::vector<double>;

// In [-1, 1), and the same with every standard library.
Values uniform(std::size_t rows, std::uint64_t seed);
// x plus uniform noise of this size.
Values noisy(Values x, double noise, std::uint64_t seed);
Values scaled(Values x, double factor);
// To whole numbers, after scaling.
Values rounded(Values x, double factor);
// Zero wherever `gate` is below `threshold`.
Values zeroed(Values x, const Values& gate, double threshold);

Column column_of(const Values& values, Kind kind = Kind::continuous, std::uint64_t seed = 0,
                 const Context& context = Context());
Partition random_strata(Row rows, Row most, std::uint64_t seed);

template <class T>
bool equal(const Buffer<T>& found, const std::vector<T>& expected) {
  return std::equal(found.begin(), found.end(), expected.begin(), expected.end());
}

template <class T>
class Points {
 public:
  void add_axis(const Values& values) {
    values_.emplace_back(values.size());
    std::transform(values.begin(), values.end(), values_.back().begin(),
                   [](double value) { return static_cast<T>(value); });
    const Column sorted = column_of(values);
    orders_.emplace_back(sorted.order(), sorted.order() + sorted.rows());
  }

  Row rows() const { return static_cast<Row>(values_[0].size()); }
  int dims() const { return static_cast<int>(values_.size()); }
  T at(Row row, int axis) const { return values_[axis][row]; }

  // Chebyshev's, along the axes in [first, last).
  T distance(Row a, Row b, int first, int last) const {
    T largest = 0;
    for (int axis = first; axis < last; ++axis) {
      const T difference = at(a, axis) - at(b, axis);
      largest = std::max({largest, difference, -difference});
    }
    return largest;
  }

  std::vector<Axis<T>> axes() const {
    std::vector<Axis<T>> axes(dims());
    for (int i = 0; i < dims(); ++i) axes[i] = {values_[i].data(), orders_[i].data()};
    return axes;
  }

 private:
  std::vector<std::vector<T>> values_;
  std::vector<std::vector<Row>> orders_;
};

}  // namespace orbitmi::test
