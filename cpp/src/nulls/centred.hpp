// Residuals less their means in groups of close rows, which removes what a model missed but varies
// little within a group.
#pragma once

#include <vector>

#include "conditions/groups.hpp"

namespace orbitmi {

struct Centred {
  Dense values;  // times the root of the group's weight
  // For each group, the sum of their squares over the root of its degrees of freedom. The product
  // of two such is the variance of a group's sum of products when its rows are shuffled.
  Dense spread;
  Dense means;
};

class Centring {
 public:
  explicit Centring(Groups groups);

  Centred operator()(const Dense& column) const;

  // For each row, its share of its group's variance of a sum of products.
  Dense shuffled_variance(const Centred& a, const Centred& b) const;
  // By how much that variance exceeds the sum of the products' squares, on average.
  double centring_loss(const Centred& a, const Centred& b) const;
  // The share of a residual's variance that is still a function of the condition, as far as close
  // rows show it by being alike. 0 unless that is clear.
  double misfit(const Centred& column) const;

 private:
  Groups groups_;
  Buffer<Row> group_of_;
};

}  // namespace orbitmi
