// Rows in order of time, in one run or in several that are independent of each other.
#pragma once

#include <vector>

#include "conditions/algebra.hpp"
#include "orbitmi/partition.hpp"

namespace orbitmi {

class Timeline {
 public:
  // Independent rows.
  Timeline() = default;
  // Where each run begins, followed by the row count.
  explicit Timeline(std::vector<Row> starts) : starts_(std::move(starts)) {}

  bool empty() const { return starts_.empty(); }
  const std::vector<Row>& starts() const { return starts_; }

  // The first rows of the runs, their second rows, and the rest. Less is known of the past of
  // the first two, so they vary more.
  Partition stages(Row rows, const Context& context) const;
  // Each row's place in its run.
  Dense clock() const;
  // Where a run is too young, its first value; for its first row, 0.
  Dense lag(const Dense& column, Row steps) const;
  // Takes a clear pattern that repeats out of a single run, and returns its period, or else 0.
  Row remove_season(Dense& column) const;
  // What predicts each value from the earlier ones of its run. None if the timeline is empty.
  std::vector<Dense> past(const Dense& column, const Context& context) const;

 private:
  template <class Body>
  Dense by_run(const Body& body) const;
  Dense average(const Dense& column, double memory, double prior) const;

  std::vector<Row> starts_;
};

}  // namespace orbitmi
