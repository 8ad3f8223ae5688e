// Dense contingency tables of binned columns.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "orbitmi/bins.hpp"
#include "orbitmi/buffer.hpp"

namespace orbitmi {

// Checked codes, with a missing value as one more level after the others.
struct Levels {
  Levels(const Coded& column, Row rows) : code(rows), count(column.levels + 1) {
    if (column.levels < 0) throw std::invalid_argument("a number of levels is negative");
    const auto missing = static_cast<Row>(column.levels);
    for (Row row = 0; row < rows; ++row)
      code[row] = std::min(static_cast<Row>(column.code[row]), missing);
  }

  Buffer<Row> code;
  std::size_t count;
};

// Adds some rows to the counts of [a's level][b's level].
inline void add_rows(const Levels& a, const Levels& b, std::size_t begin, std::size_t end,
                     Row* counts) {
  const Row* first = a.code.data();
  const Row* second = b.code.data();
  const std::size_t width = b.count;
#pragma GCC unroll 4
  for (std::size_t row = begin; row < end; ++row) ++counts[first[row] * width + second[row]];
}

}  // namespace orbitmi
