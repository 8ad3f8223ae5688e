// Many conditions reduced to a few.
#pragma once

#include <deque>

#include "columns/sample.hpp"

namespace orbitmi::blocks {

// I(x; y | z) = I(x - f(z); y - g(z) | z) for any f and g. Once they are fitted, little of z still
// matters, and `given` holds only that. A column that z fixes is left out.
class Residuals : public Variables {
 public:
  Residuals(const Sample& sample, const Context& context);
  Residuals(const Residuals&) = delete;
  Residuals& operator=(const Residuals&) = delete;
  Residuals(Residuals&&) = delete;
  Residuals& operator=(Residuals&&) = delete;
  ~Residuals() = default;

 private:
  std::deque<Column> owned_;
};

// As many numbers as a neighbour search can hold fixed and stay accurate.
inline constexpr std::size_t kFewConditions = 3;

}  // namespace orbitmi::blocks
