// What the tallies of dense and of sparse columns share.
#pragma once

#include <cmath>
#include <vector>

#include "conditions/serial.hpp"
#include "estimators/sparse.hpp"
#include "orbitmi/tally.hpp"
#include "tables/counted.hpp"

namespace orbitmi {

struct Tallier::Target {
  Target(const Column& column, const Options& given_options, const Context& context)
      : options(given_options),
        rows(column.rows()),
        sample({{&column}, {}, {}}, context),
        y(*sample.x[0]),
        marginal(levels_of(y)),
        estimator(y, options, context),
        follows_order(options.rows == RowOrder::automatic && orbitmi::follows_order(y, context)) {
    for (Row row = 0, next = 0; column.missing() > 0 && row < rows; ++row) {
      kept_as.push_back(std::isnan(column.values()[row]) ? kNoRow : next++);
    }
  }

  // Where a row of the table is among those that have a target, or kNoRow.
  Row kept(Row row) const { return kept_as.empty() ? row : kept_as[row]; }

  Options options;
  Row rows;
  Sample sample;
  const Column& y;  // without its missing rows
  Marginal marginal;
  SparseEstimator estimator;
  bool follows_order;
  std::vector<Row> kept_as;
};

inline void settle_kind(ValueCounts& levels, Kind requested) {
  levels.kind = requested;
  if (requested == Kind::automatic) {
    levels.kind = are_few_levels(levels.sizes) ? Kind::discrete : Kind::continuous;
  }
}

// Whether x's levels are of a kind and in an order of rows that could make a series with y.
template <class LevelAt>
bool may_be_series(const Tallier::Target& target, const ValueCounts& x, const LevelAt& level_at) {
  return target.follows_order &&
         ((x.kind == Kind::nominal && x.sizes.size() > 2) || follows_order(x.sizes, level_at));
}

}  // namespace orbitmi
