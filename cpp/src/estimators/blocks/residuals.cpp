#include "estimators/blocks/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "conditions/fit.hpp"
#include "estimators/blocks/side.hpp"
#include "estimators/copula.hpp"

namespace orbitmi::blocks {
namespace {

// A function of the conditions that may have to be held fixed.
struct Need {
  // A trend that stays in a column makes false information. One in the spread does so less, and
  // one that was taken out only through what the fit missed.
  enum class Cause : std::uint8_t { trend, spread, misfit };

  Cause cause;
  double noise;  // what the function leaves unexplained
  Dense values;
};

struct Adjusted {
  Dense values;  // empty if the conditions fix the column
  bool is_residual = false;
  std::vector<Need> needs;
};

void note(Explained& fit, Need::Cause cause, std::vector<Need>& needs) {
  if (!fit.is_flat) needs.push_back({cause, fit.noise, std::move(fit.trend)});
}

// Subtracting from a tied value would spread it out in a way that follows the conditions.
Adjusted adjust(const Column& column, const Condition& condition, const Context& context) {
  constexpr Row kMostLevels = 4;
  Adjusted adjusted;
  adjusted.is_residual = !column.is_label() && column.largest_level() <= column.rows() / 10 + 1;
  Features responses;
  if (column.kind() == Kind::nominal) {
    responses = indicators(column, kMostLevels, context);
  } else {
    responses.push_back(tamed(column, context));
  }
  for (Dense& response : responses) {
    Explained fit(std::move(response), condition, context);
    if (fit.is_determined) continue;
    adjusted.values = std::move(fit.residual);
    if (!adjusted.is_residual) {
      note(fit, Need::Cause::trend, adjusted.needs);
    } else if (!fit.bends.empty()) {
      adjusted.needs.push_back({Need::Cause::misfit, fit.noise, std::move(fit.bends[0])});
      note(fit, Need::Cause::misfit, adjusted.needs);
    }
  }
  return adjusted;
}

// Up to kFewConditions of them, each with something that those before it lack.
Features choose(std::vector<Need> needs, const Frame& frame) {
  std::ranges::stable_sort(needs, {}, [](const Need& n) { return std::pair(n.cause, n.noise); });
  Features chosen;
  Features curves;
  Features white;
  for (const Need& need : needs) {
    if (chosen.size() >= kFewConditions - (need.cause == Need::Cause::misfit ? 1 : 0)) break;
    Atom atom{scores_of(need.values, frame.context)};
    if (frame.deflated(atom.values, white).mean_square() < 0.1) continue;
    std::ranges::move(curves_of(atom, finest_degree(frame)), std::back_inserter(curves));
    white = frame.whiten(curves, 1e-3);
    chosen.push_back(need.values.copy());
  }
  return chosen;
}

// Labels stay strata while those are roomy. So do those too fine for the model to describe.
Columns strata_of(const Sample& sample, const Context& context) {
  constexpr Row kRoomy = 100;
  constexpr Row kDescribed = 12;
  Columns labels;
  Partition cells(sample.rows());
  for (const Column* column : sample.given) {
    if (!column->is_label()) continue;
    Partition finer = cells.cross(column->levels(context), context);
    if (finer.groups() > sample.rows() / kRoomy && column->level_count() <= kDescribed) continue;
    cells = std::move(finer);
    labels.push_back(column);
  }
  return labels;
}

}  // namespace

Residuals::Residuals(const Sample& sample, const Context& context) {
  const Frame frame{sample.rows(), static_cast<double>(sample.rows()), context};
  const Condition condition(sample.given, frame.rows, {}, context);
  std::vector<Need> needs;
  const auto look_at = [&](Dense spread) {
    if (spread.standardize() < 1e-6) return;
    Explained fit(std::move(spread), condition, context);
    note(fit, Need::Cause::spread, needs);
  };

  // Adds what stands for each column to `out`, and returns the normal scores of the residuals.
  const auto reduce = [&](const Columns& columns, Columns& out) {
    std::vector<Adjusted> all(columns.size());
    context.for_each_job(all.size(), frame.rows, [&](std::size_t i, const Context& inner) {
      all[i] = adjust(*columns[i], condition, inner);
    });
    Features scores;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (all[i].values.empty()) continue;
      std::ranges::move(all[i].needs, std::back_inserter(needs));
      const Column* residual = &owned_.emplace_back(column_of(all[i].values, context));
      out.push_back(all[i].is_residual ? residual : columns[i]);
      scores.push_back(standard_scores(*residual, context));
    }
    if (!scores.empty()) look_at(radius_of(scores, frame));
    return frame.whiten(scores, 1e-4);
  };
  const Features of_x = reduce(sample.x, x);
  const Features of_y = reduce(sample.y, y);
  // The conditions may also set how strongly the two go together, or in which sense.
  if (const Canonical pairs(of_x, of_y, frame); pairs.size() > 0) {
    look_at(product(pairs.x(0), pairs.y(0)));
  }

  groups = sample.groups;
  given = strata_of(sample, context);
  const bool has_numbers = !std::ranges::all_of(sample.given, &Column::is_label);
  if (!has_numbers && given.size() == sample.given.size()) return;
  for (const Dense& values : choose(std::move(needs), frame)) {
    given.push_back(&owned_.emplace_back(column_of(values, context)));
  }
}

}  // namespace orbitmi::blocks
