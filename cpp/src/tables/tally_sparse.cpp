// Tallies of a sparse matrix, at the cost of its stored values.
#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <utility>

#include "tables/tally_target.hpp"

namespace orbitmi {
namespace {

using Target = Tallier::Target;

// One column on all rows, or on those that have a target. Nothing if a value is not finite.
std::optional<SparseColumn> column_of(const SparseMatrix& matrix, std::size_t column, Kind kind,
                                      const Target& target, bool all_rows) {
  std::vector<std::pair<double, Row>> stored;
  for (auto i = matrix.starts[column]; i < matrix.starts[column + 1]; ++i) {
    if (matrix.rows[i] < 0 || matrix.rows[i] >= target.rows) {
      throw std::invalid_argument("a sparse matrix has a row number outside its shape");
    }
    if (!std::isfinite(matrix.values[i])) return std::nullopt;
    const auto row = static_cast<Row>(matrix.rows[i]);
    const Row kept = all_rows ? row : target.kept(row);
    if (matrix.values[i] != 0 && kept != kNoRow) stored.emplace_back(matrix.values[i], kept);
  }
  const Row rows = all_rows ? target.rows : target.y.rows();
  if (stored.size() > rows || !is_sparse(rows, rows - static_cast<Row>(stored.size())))
    return std::nullopt;
  std::ranges::sort(stored);

  SparseColumn x;
  ValueCounts& levels = x.levels;
  for (const auto& [value, row] : stored) {
    if (levels.values.empty() || levels.values.back() != value) {
      levels.values.push_back(value);
      levels.sizes.push_back(0);
    }
    ++levels.sizes.back();
    x.rows.push_back(row);
  }
  x.base = static_cast<Row>(std::ranges::lower_bound(levels.values, 0.0) - levels.values.begin());
  levels.values.insert(levels.values.begin() + x.base, 0.0);
  levels.sizes.insert(levels.sizes.begin() + x.base, rows - static_cast<Row>(stored.size()));
  settle_kind(levels, kind);
  return x;
}

Tally tally_of(const SparseMatrix& matrix, std::size_t column, Kind kind, const Target& target,
               const Context& context) {
  auto x = column_of(matrix, column, kind, target, false);
  const auto whole =
      target.kept_as.empty() ? std::nullopt : column_of(matrix, column, kind, target, true);
  if (!x || (!target.kept_as.empty() && !whole)) return {};
  Tally tally;
  const auto& levels = whole ? whole->levels : x->levels;
  tally.levels = static_cast<Row>(levels.sizes.size());
  tally.is_label = levels.kind != Kind::continuous;
  tally.estimate.rows = target.y.rows();
  if (x->rows.empty()) return tally;
  if (!is_sparser(x->levels.kind, x->levels.sizes[x->base], target.y)) return {};

  const std::vector<Cell> cells = target.estimator.cells(*x);
  if (target.follows_order) {
    std::vector<std::pair<Row, Row>> by_row{{kNoRow, 0}};
    for (std::size_t i = 0; i < cells.size(); ++i) by_row.emplace_back(x->rows[i], cells[i].x);
    std::ranges::sort(by_row);
    const auto level_at = [&](std::span<Row> rows) {
      auto next = by_row.begin();
      for (Row& row : rows) {
        while (next->first < row) ++next;
        row = next->first == row ? next->second : x->base;
      }
    };
    if (may_be_series(target, x->levels, level_at)) return {};
  }
  tally.estimate = target.estimator.estimate(*x, context);
  if (target.options.describe_null) {
    tally.correlation = correlate(Marginal(std::move(x->levels)), target.marginal, cells, x->base);
  }
  return tally;
}

void check_shape(const SparseMatrix& matrix, std::size_t columns) {
  if (matrix.starts.size() != columns + 1 || matrix.rows.size() != matrix.values.size() ||
      !std::ranges::is_sorted(matrix.starts) || matrix.starts.front() < 0 ||
      std::cmp_greater(matrix.starts.back(), matrix.rows.size())) {
    throw std::invalid_argument("a sparse matrix's arrays do not agree");
  }
}

}  // namespace

std::vector<Tally> Tallier::operator()(const SparseMatrix& matrix, std::span<const Kind> kinds,
                                       const Context& context) const {
  check_shape(matrix, kinds.size());
  std::vector<Tally> tallies(kinds.size());
  if (!target_ || kinds.empty()) return tallies;
  const std::size_t each = 16 + matrix.rows.size() / kinds.size();
  context.for_each_job(kinds.size(), each, [&](std::size_t i, const Context& inner) {
    tallies[i] = tally_of(matrix, i, kinds[i], *target_, inner);
  });
  return tallies;
}

std::vector<double> Tallier::draws(const SparseMatrix& matrix, std::span<const Kind> kinds,
                                   const Shuffle& shuffle, const Context& context) const {
  check_shape(matrix, kinds.size());
  const std::size_t width = 1 + shuffle.draws;
  std::vector<double> draws(kinds.size() * width);
  const std::size_t each = width * matrix.rows.size() / std::max<std::size_t>(kinds.size(), 1);
  context.for_each_job(kinds.size(), each, [&](std::size_t i, const Context& inner) {
    const auto x = target_ ? column_of(matrix, i, kinds[i], *target_, false) : std::nullopt;
    if (!x) throw std::invalid_argument("a column is not sparse");
    draws[i * width] = target_->estimator.estimate(*x, inner).value;
    target_->estimator.draw(*x, shuffle, &draws[i * width + 1], inner);
  });
  return draws;
}

}  // namespace orbitmi
