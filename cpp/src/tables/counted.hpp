// Correlations of two columns that are known only by their levels and the rows in each cell.
#pragma once

#include <span>
#include <vector>

#include "columns/levels.hpp"
#include "tables/rank_tests.hpp"

namespace orbitmi {

// What correlations need of one column, about its mean.
struct Marginal {
  struct Scale {
    std::vector<double> of_level;
    double squares = 0;
  };

  explicit Marginal(ValueCounts column);

  ValueCounts levels;
  RankShape shape;
  Scale ranks;
  Scale values;
  Scale clipped;
};

// As for the columns themselves. Cells of x's level `base` may be left out, since the rest imply
// them.
Correlation correlate(const Marginal& x, const Marginal& y, std::span<const Cell> cells, Row base);

}  // namespace orbitmi
