// Residuals less their means in groups of close rows, which removes what a model missed but varies
// little within a group.
#pragma once

#include <vector>

#include "conditions/groups.hpp"

namespace orbitmi {

class Centring {
 public:
  explicit Centring(Groups groups);

  bool is_fixed() const { return groups_.are_fixed; }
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
