#include "columns/codes.hpp"

#include <cmath>
#include <vector>

#include "columns/levels.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

bool may_be_codes(const Column& column) {
  if (column.requested_kind() != Kind::automatic || column.is_label()) return false;
  const Row levels = column.level_count();
  // No neighbourhood reaches out of levels that hold several times the square root of the rows.
  if (levels < 5 || 2 * levels > column.rows() || 16.0 * levels * levels < column.rows()) {
    return false;
  }
  Row alone = 0;
  for (Row level = 0; level < levels; ++level) {
    const Row start = column.level_start(level);
    const double value = column.ranked_value(start);
    if (value != std::floor(value)) return false;
    alone += column.level_start(level + 1) - start == 1 ? 1 : 0;
  }
  return alone <= column.rows() / 5;
}

// Two analyses of variance of score(row): between all levels, and between neighbouring ones.
template <class Score>
bool levels_are_unordered(const Column& column, const Score& score, const Context& context) {
  const Partition levels = column.levels(context);
  std::vector<double> sums(levels.groups());
  double squares = 0;
  context.serial_blocks(column.rows(), [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      const double value = score(row);
      sums[levels.group_of(row)] += value;
      squares += value * value;
    }
  });
  double total = 0;
  double explained = 0;
  double steps = 0;
  for (Row level = 0; level < levels.groups(); ++level) {
    const double size = levels.size(level);
    total += sums[level];
    explained += sums[level] * sums[level] / size;
    if (level == 0) continue;
    const double before = levels.size(level - 1);
    const double step = sums[level] / size - sums[level - 1] / before;
    steps += step * step / (1 / size + 1 / before);
  }
  const double df = levels.groups() - 1;
  const double within = (squares - explained) / (column.rows() - levels.groups());
  const double between = (explained - total * total / column.rows()) / df;
  const double between_neighbours = steps / df;
  // Wilson and Hilferty's cube root, at 3.5 standard deviations. Successive steps share a level,
  // which leaves them two thirds of their degrees of freedom.
  const double variance = 2.0 / 9 * (1.5 / df + 1.0 / (column.rows() - levels.groups()));
  const double root = 1 + 3.5 * std::sqrt(variance);
  return between_neighbours > root * root * root * within &&
         between_neighbours - within > 0.4 * (between - within);
}

}  // namespace

bool acts_as_codes(const Column& column, const Column& other, const Context& context) {
  if (is_sparse(column) || is_sparse(other) || !may_be_codes(column)) return false;
  if (!other.is_label()) {
    const std::int32_t* scores = other.scores();
    return levels_are_unordered(column, [scores](Row row) { return scores[row]; }, context);
  }
  // An arbitrary number for each label, which does not depend on how they are coded.
  const Partition labels = other.levels(context);
  return levels_are_unordered(
      column,
      [&](Row row) {
        return static_cast<double>(mix(labels.member(labels.group_of(row)) + 1) >> 40);
      },
      context);
}

}  // namespace orbitmi
