// A column as no more than its distinct values and how often each occurs.
#pragma once

#include <span>
#include <vector>

#include "orbitmi/column.hpp"

namespace orbitmi {

struct ValueCounts {
  std::vector<double> values;  // ascending
  std::vector<Row> sizes;
  Kind kind = Kind::discrete;
};

// The rows that have one level of x and one of y.
struct Cell {
  Row x;
  Row y;
  Row count;
};

ValueCounts levels_of(const Column& column);

// Whether levels of these sizes are few and well filled enough to count as labels.
bool are_few_levels(std::span<const Row> sizes);

// Whether the largest level leaves so few rows that an estimate need look only at those.
inline bool is_sparse(Row rows, Row largest_level) {
  return rows >= 1024 && rows - largest_level <= rows / 16;
}
inline bool is_sparse(const Column& column) {
  return is_sparse(column.rows(), column.largest_level());
}

}  // namespace orbitmi
