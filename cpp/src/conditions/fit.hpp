// One column less what a condition explains of it.
#pragma once

#include <vector>

#include "conditions/condition.hpp"

namespace orbitmi {

// One function of a column, as the sum of a model and a residual.
struct Explained {
  Explained(Dense response, const Condition& condition, const Context& context);

  Dense trend;
  Dense residual;
  double noise = 0;     // the residual's standard deviation
  double spent = 0;     // degrees of freedom
  bool is_flat = true;  // whether the trend is no more than chance would give
  // Whether the residual is only what floats or the model's curves could not follow.
  bool is_determined = false;
  // The coordinates along the directions in which the model bends, most first, in units of the
  // noise.
  std::vector<Dense> bends;
  // The model's slope over one that is far above its usual. Empty if it is nowhere near 1.
  Dense steepness;
};

// A feature less its means in groups of close rows.
struct Centred {
  Dense values;  // times the root of the group's weight
  // For each group, the sum of their squares over the root of its degrees of freedom. The product
  // of two such is the variance of a group's sum of products when its rows are shuffled.
  Dense spread;
  Dense means;
};

struct Fit {
  // The column is not constant and has no missing values.
  Fit(const Column& column, const Condition& condition, const Context& context);

  std::size_t bytes() const;

  // Orthonormal functions of the column whose mean is 0 wherever the condition is. None if the
  // column is a function of the condition. The first `leading` say where the column lies, and the
  // rest how far out and to which side.
  std::vector<Dense> features;
  std::size_t leading = 0;
  double spent = 0;

  // The first feature before it was bent or scaled. For a continuous column, the sum of the two is
  // in the order of its values.
  Dense trend;
  Dense residual;
  bool is_nearly_determined = false;
  bool is_continuous;
  bool is_ordered;

  // The trends that are more than chance, in units of their noise.
  std::vector<Dense> drifts;
  std::vector<Dense> bends;
  Dense steepness;

  // The features in groups that follow from the condition alone, which serve any other column.
  Memo<std::vector<Centred>> centred;

 private:
  void add(Explained explained, bool leads);
  void orthonormalize();
};

}  // namespace orbitmi
