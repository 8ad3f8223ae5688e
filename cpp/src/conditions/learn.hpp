// Finds the terms and the directions that describe how a column follows a condition.
#pragma once

#include <vector>

#include "conditions/basis.hpp"
#include "conditions/condition.hpp"

namespace orbitmi {

struct Model {
  Basis basis;
  // Where the model bends, most first. Each is as long as the standard deviation of the slope
  // along it, in units of the noise.
  std::vector<Direction> bends;
  // A slope that is far above the usual ones, in the same units; 0 if the model has none.
  double steep = 0;
  // Whether the residual is only what the curves could not follow.
  bool is_noiseless = false;
};

// A linear model, unless curves clearly add to it. Each round offers random curves where the model
// fits worst, keeps those that forward selection takes, and turns to the directions in which the
// model's gradient varies most (Radhakrishnan and others 2024).
//
// `past` are further linear inputs.
Model learn(const Condition& condition, const Dense& response, const std::vector<Dense>& past,
            const Context& context);

}  // namespace orbitmi
