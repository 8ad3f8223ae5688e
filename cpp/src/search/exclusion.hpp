// Rows that may not be each other's neighbours, because they are close in time or share a group.
#pragma once

#include <algorithm>
#include <vector>

#include "orbitmi/tree.hpp"

namespace orbitmi {

// Rows take their places group by group and in order, so each excludes one range of places.
class Exclusion {
 public:
  Exclusion() = default;
  // Rows of one group exclude each other up to `window` places apart.
  Exclusion(const Partition& groups, Row window, bool balanced, const Context& context);

  explicit operator bool() const { return widest_ > 1; }
  // The most places in any range.
  Row widest() const { return widest_; }
  const Partition& groups() const { return groups_; }
  bool takes_whole_groups() const { return whole_groups_; }
  Row row_at(Row place) const { return rows_[place]; }

  // A row's `count` of the eligible, given how many `excluded` others were within its reach.
  //
  // Where a row's own neighbours in time crowd its box, the eligible rows in it come in clumps too,
  // which lowers the mean logarithm of their count. A balanced count makes up for that with a share
  // of the excluded, which is fitted to independent series (see bench/series.py). The row's number
  // decides the rounding.
  Row balance(Row count, Row excluded, Row row) const {
    if (!balanced_ || excluded == 0) return count;
    const double share = 0.35 * count / (count + 0.2 * excluded);
    return count + static_cast<Row>(share * excluded + (row * 0x9E3779B1U) * 0x1p-32);
  }
  bool balanced() const { return balanced_; }

  // For a search in which each row has `eligible` others to choose from.
  Excluded ranges(const Row* eligible) const {
    return {places_.data(), first_.data(), last_.data(), eligible};
  }

  // For each row, how many others share its stratum and are not excluded.
  Buffer<Row> eligible(const Partition& strata, const Context& context) const;

  // For each row, its stratum's size as a count: itself, and the eligible, in balance.
  Buffer<Row> sizes(const Partition& strata, const Context& context) const;

  // For each row, how many of its range, itself included, share its stratum and are strictly
  // within its radii. The time grows with the ranges.
  template <class T>
  Buffer<Row> count_within(const std::vector<Axis<T>>& axes, const Partition& strata,
                           const Radii<T>& radii, const Context& context) const;

 private:
  Partition groups_;
  Buffer<Row> rows_;    // by place
  Buffer<Row> places_;  // by row
  Buffer<Row> first_;   // by place
  Buffer<Row> last_;    // by place, inclusive
  Row widest_ = 1;
  bool whole_groups_ = false;
  bool balanced_ = false;
};

}  // namespace orbitmi
