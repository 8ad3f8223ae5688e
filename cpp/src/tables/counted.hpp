// Correlations of two columns that are known only by their levels and the rows in each cell.
#pragma once

#include <span>
#include <vector>

#include "columns/levels.hpp"
#include "tables/rank_tests.hpp"

namespace orbitmi {

// What correlations need of one column, about its mean.
struct Centred {
  struct Scale {
    std::vector<double> of_level;
    double squares = 0;
  };

  explicit Centred(Levels column);

  Levels levels;
  RankShape shape;
  Scale ranks;
  Scale values;
  Scale clipped;
};

// As for the columns themselves. Cells of x's level `base` may be left out, since the rest imply
// them.
Correlation correlate(const Centred& x, const Centred& y, std::span<const Cell> cells, Row base);

}  // namespace orbitmi
