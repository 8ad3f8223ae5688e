#include "conditions/condition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "columns/coordinates.hpp"
#include "columns/sample.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

constexpr Row kMostIndicators = 12;  // for one label
constexpr std::size_t kMostLabelCoordinates = 60;

}  // namespace

Dense tamed(const Column& column, const Context& context) {
  // That of an exponential distribution is 9.
  constexpr double kMostKurtosis = 12;
  const Row rows = column.rows();
  const double scale = unit_scale(column.ranked_value(0), column.ranked_value(rows - 1));
  const double median = column.ranked_value(rows / 2) * scale;
  const double reach = std::max(median - column.ranked_value(0) * scale,
                                column.ranked_value(rows - 1) * scale - median);
  Dense values(rows);
  const double* raw = column.values();
  context.parallel_blocks(rows, [&, unit = 1 / reach](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      values[row] = static_cast<float>((raw[row] * scale - median) * unit);
    }
  });
  values.standardize();
  Dense squares(rows);
  for (Row row = 0; row < rows; ++row) squares[row] = values[row] * values[row];
  if (squares.mean_square() <= kMostKurtosis) return values;
  write_mid_scores(column, 0, values.data(), context);
  values.standardize();
  return values;
}

std::vector<Dense> indicators(const Column& column, Row most, const Context& context) {
  const Partition levels = column.levels(context);
  std::vector<Row> by_size(levels.groups());
  std::iota(by_size.begin(), by_size.end(), Row{0});
  // Not by code, which would depend on how the levels are spelt.
  const auto place = [&](Row level) {
    const Row* first = column.order() + column.level_start(level);
    return std::pair(~levels.size(level), *std::min_element(first, first + levels.size(level)));
  };
  std::vector<std::pair<Row, Row>> places(levels.groups());
  std::ranges::transform(by_size, places.begin(), place);
  std::ranges::sort(by_size, {}, [&](Row level) { return places[level]; });

  const Row count = std::min(most, levels.groups());
  std::vector<Row> slot(levels.groups());
  for (Row i = 0; i < levels.groups(); ++i) {
    slot[by_size[i]] = i < count ? i : count - 1 - (i - count) % std::max<Row>((count + 1) / 2, 1);
  }
  std::vector<Dense> columns;
  columns.reserve(count);
  for (Row i = 0; i < count; ++i) columns.emplace_back(column.rows());
  for (Row row = 0; row < column.rows(); ++row) columns[slot[levels.group_of(row)]][row] = 1;
  columns.pop_back();
  for (Dense& indicator : columns) indicator.standardize();
  return columns;
}

Condition::Condition(const Columns& given, Row rows, Timeline timeline, const Context& context)
    : rows(rows), timeline(std::move(timeline)), strata(this->timeline.stages(rows, context)) {
  Columns numbers;
  Columns labels;
  for (const Column* column : given) (column->is_label() ? labels : numbers).push_back(column);
  cross_labels(labels, context);
  arranged = strata.arrange(numbers.empty() ? nullptr : numbers[0]->order(), context);
  if (numbers.empty() && all_crossed && this->timeline.empty()) {
    absorbed_ = {strata};
    return;
  }

  for (const Column* column : numbers) coordinates.push_back(tamed(*column, context));
  add_labels(labels, context);
  const std::size_t present = coordinates.size();
  // What a wide label leaves of a number has a slope of its own (Mundlak 1978).
  for (std::size_t i = 0; i < numbers.size() && !absorbed_.empty(); ++i) {
    absorb(coordinates.emplace_back(coordinates[i].copy()));
    if (coordinates.back().standardize() < 1e-4) coordinates.pop_back();
  }
  moving = numbers.size();
  if (!this->timeline.empty()) {
    std::vector<Dense> added;
    added.push_back(this->timeline.clock());
    for (std::size_t i = 0; i < present; ++i)
      added.push_back(this->timeline.lag(coordinates[i], 1));
    for (Dense& column : added) column.standardize();
    coordinates.insert(coordinates.begin() + static_cast<std::ptrdiff_t>(moving),
                       std::move_iterator(added.begin()), std::move_iterator(added.end()));
    moving += added.size();
    curved += added.size();
  }
  curved += numbers.size();
  choose_subsample();
}

// A label with many levels goes first, since coordinates describe it worst.
void Condition::cross_labels(Columns labels, const Context& context) {
  std::ranges::stable_sort(labels, std::greater(), &Column::level_count);
  for (const Column* label : labels) {
    const Partition finer = strata.cross(label->levels(context), context);
    if (label == labels[0] || finer.groups() <= rows / 2) {
      strata = finer;
    } else {
      all_crossed = false;
    }
  }
}

void Condition::add_labels(const Columns& labels, const Context& context) {
  std::vector<Dense> flags;
  for (const Column* label : labels) {
    const Row levels = label->level_count();
    if (label->kind() == Kind::discrete && levels > 2) {
      coordinates.push_back(tamed(*label, context));
      ++curved;
    } else if (levels > kMostIndicators ||
               (levels > 2 && flags.size() + levels > kMostLabelCoordinates)) {
      absorbed_.push_back(label->levels(context));
    } else {
      std::ranges::move(indicators(*label, levels, context), std::back_inserter(flags));
    }
  }
  std::ranges::move(flags, std::back_inserter(coordinates));
}

// What a model misses must be small beside 1 / sqrt(rows).
void Condition::choose_subsample() {
  const auto size = static_cast<std::size_t>(std::max(2048.0, 32 * std::sqrt(rows)));
  if (3 * size > 2 * std::size_t{rows}) return;
  Random random(rows);
  for (std::size_t i = 0; i < size; ++i) {
    const auto begin = static_cast<Row>(i * rows / size);
    chosen_.push_back(begin + random.below(static_cast<Row>((i + 1) * rows / size) - begin));
  }
  for (const Dense& coordinate : coordinates) subsampled.push_back(subsample(coordinate));
}

Dense Condition::subsample(const Dense& column) const {
  if (chosen_.empty()) return column.copy();
  Dense part(chosen_.size());
  for (std::size_t i = 0; i < chosen_.size(); ++i) part[i] = column[chosen_[i]];
  return part;
}

double Condition::absorb(Dense& column) const {
  constexpr int kSweeps = 8;
  for (int sweep = absorbed_.size() > 1 ? kSweeps : 1; sweep > 0; --sweep) {
    for (const Partition& levels : absorbed_) subtract_means(levels, column);
  }
  double spent = 0;
  for (const Partition& levels : absorbed_) spent += levels.groups() - 1;
  return spent;
}

}  // namespace orbitmi
