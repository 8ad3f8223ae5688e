// The terms that one round of learning may choose from.
#pragma once

#include <vector>

#include "conditions/basis.hpp"

namespace orbitmi {

struct Axes {
  std::size_t dims;                 // coordinates
  std::size_t curved;               // how many of those have more than two values
  std::vector<std::size_t> ridges;  // directions for curves of one axis
  std::vector<std::size_t> metric;  // the axes of round curves
  std::vector<double> stretch;      // the weight of each of those
};

// Appends to `terms`, which holds the model so far. The same arguments give the same terms.
void propose(std::vector<Term>& terms, const Axes& axes, const Design& design,
             const Dense& residual, int round);

}  // namespace orbitmi
