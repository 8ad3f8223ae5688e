// What a test holds fixed, prepared once for every variable that is fitted to it.
#pragma once

#include <vector>

#include "conditions/algebra.hpp"
#include "conditions/timeline.hpp"
#include "orbitmi/column.hpp"

namespace orbitmi {

struct Condition {
  // No value may be missing. With a timeline, the order of the rows is one more condition.
  Condition(const Columns& given, Row rows, Timeline timeline, const Context& context);

  // Whether the rows of a stratum agree in everything that is held fixed.
  bool is_exact() const { return coordinates.empty() && all_crossed; }
  // Whether they differ in the first coordinate alone.
  bool is_line() const { return moving == 1 && all_crossed; }
  // Whether a series has any coordinate besides its position.
  bool has_more_than_clock() const { return !timeline.empty() && coordinates.size() > 1; }

  std::size_t bytes() const { return (coordinates.size() + 3) * rows * sizeof(float); }

  // Takes out the means of the labels that have too many levels to be coordinates, and returns how
  // many degrees of freedom that costs.
  double absorb(Dense& column) const;
  // The rows on which a model's terms are chosen.
  Dense subsample(const Dense& column) const;

  Row rows;
  Timeline timeline;
  // The labels, crossed for as long as most rows keep company.
  Partition strata;
  bool all_crossed = true;
  // Standardized. The first `moving` vary within a stratum, and the first `curved` have more than
  // two values.
  std::vector<Dense> coordinates;
  std::size_t moving = 0;
  std::size_t curved = 0;
  std::vector<Dense> subsampled;  // of the coordinates; empty if it takes every row
  // Stratum by stratum, in the order of the first coordinate.
  Buffer<Row> arranged;

 private:
  void cross_labels(Columns labels, const Context& context);
  void add_labels(const Columns& labels, const Context& context);
  void choose_subsample();

  std::vector<Partition> absorbed_;
  std::vector<Row> chosen_;
};

// A column's values with mean 0 and variance 1, or if its tails are heavy, its normal scores.
Dense tamed(const Column& column, const Context& context);

// Indicators of a label's levels, largest first. Past `most`, levels take turns to share one. The
// last is left out, since the others imply it.
std::vector<Dense> indicators(const Column& column, Row most, const Context& context);

}  // namespace orbitmi
