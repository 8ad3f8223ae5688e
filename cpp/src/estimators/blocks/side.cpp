#include "estimators/blocks/side.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "conditions/condition.hpp"
#include "estimators/copula.hpp"

namespace orbitmi::blocks {

Features curves_of(const Atom& atom, std::size_t degree) {
  const Dense& values = atom.values;
  const std::size_t rows = values.rows();
  if (atom.source != nullptr) {
    const bool indicates = atom.source->kind() == Kind::nominal;
    degree = std::min<std::size_t>(degree, indicates ? 0 : atom.source->level_count() - 2);
  }
  Features curves;
  curves.push_back(values.copy());
  if (degree == 0) return curves;

  Dense image(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    image[row] = values[row] / std::sqrt(2 + values[row] * values[row]);
  }
  curves.push_back(image.copy());
  for (std::size_t order = 2; order <= degree; ++order) {
    Dense next = product(image, curves.back());
    const Dense& before = curves[order - 2];
    for (std::size_t row = 0; row < rows; ++row) {
      next[row] = 2 * next[row] - (order == 2 ? 1 : before[row]);
    }
    curves.push_back(std::move(next));
  }
  curves.push_back(product(values, values));
  for (Dense& curve : curves) curve.standardize();
  return curves;
}

std::size_t finest_degree(const Frame& frame) {
  return std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(frame.worth) / 4), 3, 20);
}

Column column_of(const Dense& values, const Context& context) {
  const std::vector<double> wide(values.data(), values.data() + values.rows());
  return {wide.data(), wide.size(), 1, Kind::continuous, 0, context};
}

Dense scores_of(const Dense& values, const Context& context) {
  return standard_scores(column_of(values, context), context);
}

Dense radius_of(const Features& white, const Frame& frame) {
  Dense squares(frame.rows);
  for (const Dense& column : white) squares.add(product(column, column).data(), 1);
  return scores_of(squares, frame.context);
}

Side::Side(const Columns& columns, const Features& held, const Frame& frame) {
  constexpr double kCopy = 1e-4;
  const auto most_levels = static_cast<Row>(std::clamp(
      std::min(frame.worth / 20, 100.0) / static_cast<double>(columns.size()), 2.0, 32.0));
  Features values;
  Columns sources;
  for (const Column* column : columns) {
    if (column->kind() == Kind::nominal) {
      std::ranges::move(indicators(*column, most_levels, frame.context),
                        std::back_inserter(values));
    } else {
      values.push_back(standard_scores(*column, frame.context));
    }
    sources.resize(values.size(), column);
  }
  for (Dense& column : values) column.standardize();
  frame.deflate(values, held);
  white = frame.whiten(values, kCopy);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].standardize() > kCopy) inputs.push_back({std::move(values[i]), sources[i]});
  }
  if (columns.size() > 1) inputs.push_back({radius_of(white, frame)});
  for (const Atom& input : inputs) {
    Dense& square = squares.emplace_back(product(input.values, input.values));
    if (square.standardize() < kCopy) square.scale(0);
  }
}

}  // namespace orbitmi::blocks
