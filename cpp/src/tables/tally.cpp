#include "orbitmi/tally.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "conditions/serial.hpp"
#include "estimators/contingency.hpp"
#include "estimators/knn.hpp"
#include "estimators/sparse.hpp"
#include "tables/byte_counts.hpp"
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

namespace {

using Target = Tallier::Target;

constexpr Row kMostClasses = 64;
constexpr std::size_t kTileColumns = 1024;
// Across fewer columns than this, vectors would be mostly empty.
constexpr std::size_t kLeastTileColumns = 16;
constexpr std::size_t kRun = 4096;

void settle_kind(ValueCounts& levels, Kind requested) {
  levels.kind = requested;
  if (requested == Kind::automatic) {
    levels.kind = are_few_levels(levels.sizes) ? Kind::discrete : Kind::continuous;
  }
}

// Whether x's levels are of a kind and in an order of rows that could make a series with y.
template <class LevelAt>
bool may_be_series(const Target& target, const ValueCounts& x, const LevelAt& level_at) {
  return target.follows_order &&
         ((x.kind == Kind::nominal && x.sizes.size() > 2) || follows_order(x.sizes, level_at));
}

// The table of some codes against the first `classes` classes, without its empty rows and columns.
struct CountTable {
  CountTable(const CodeCounts& found, std::size_t codes, std::size_t classes) {
    const std::size_t width = found.counts.size() / found.codes.size();
    y.sizes.resize(classes);
    x.sizes.reserve(codes);
    x.values.reserve(codes);
    cells.reserve(codes * classes);
    for (std::size_t code = 0; code < codes; ++code) {
      Row total = 0;
      for (Row of_class = 0; of_class < classes; ++of_class) {
        const Row count = found.counts[code * width + of_class];
        if (count > 0) cells.push_back({static_cast<Row>(x.sizes.size()), of_class, count});
        y.sizes[of_class] += count;
        total += count;
      }
      if (total == 0) continue;
      x.sizes.push_back(total);
      x.values.push_back(value_of(found.codes[code]));
    }
  }

  // `values` has one for each class.
  void drop_empty_classes(const std::vector<double>& values) {
    std::vector<Row> moved(y.sizes.size());
    for (std::size_t of_class = 0; of_class < moved.size(); ++of_class) {
      moved[of_class] = static_cast<Row>(y.values.size());
      if (y.sizes[of_class] > 0) y.values.push_back(values[of_class]);
    }
    std::erase(y.sizes, 0);
    for (Cell& cell : cells) cell.y = moved[cell.y];
  }

  ValueCounts x;
  ValueCounts y;
  std::vector<Cell> cells;
};

// False unless both sides are labels on these rows.
bool measure(CountTable table, Kind kind, const Target& target, const Context& context,
             Estimate& estimate, Correlation& correlation) {
  settle_kind(table.x, kind);
  if (table.cells.empty() || table.x.kind == Kind::continuous) return false;
  std::optional<Marginal> part;
  if (table.y.sizes != target.marginal.levels.sizes) {
    table.drop_empty_classes(target.marginal.levels.values);
    settle_kind(table.y, target.y.requested_kind());
    if (table.y.kind == Kind::continuous) return false;
    part.emplace(table.y);
  }
  estimate = Contingency(table.x.sizes, table.y.sizes, table.cells, context)
                 .adjusted_information(target.options.describe_null);
  if (target.options.describe_null) {
    correlation =
        correlate(Marginal(std::move(table.x)), part ? *part : target.marginal, table.cells, 0);
  }
  return true;
}

// The counts have a last class for the rows that lack a target.
Tally tally_of(const CodeCounts& found, Kind kind, const Target& target, const Context& context) {
  const std::size_t classes = target.y.level_count();
  Tally tally;
  tally.has_gaps = found.codes.back() == kMissingCode;
  const std::size_t levels = found.codes.size() - (tally.has_gaps ? 1 : 0);
  if (levels == 0 || found.codes[levels - 1] == kOtherCode) return {};
  if (!target.kept_as.empty()) {
    ValueCounts all = CountTable(found, levels, classes + 1).x;
    settle_kind(all, kind);
    if (all.kind == Kind::continuous) return {};
  }
  if (!measure({found, levels, classes}, kind, target, context, tally.estimate, tally.correlation))
    return {};
  if (tally.has_gaps) {
    CodeCounts flags{{0, 1}, std::vector<Row>(2 * (classes + 1))};
    for (std::size_t i = 0; i < found.counts.size(); ++i) {
      const bool missing = i >= levels * (classes + 1);
      flags.counts[(missing ? classes + 1 : 0) + i % (classes + 1)] += found.counts[i];
    }
    measure({flags, 2, classes}, Kind::discrete, target, context, tally.gap_estimate,
            tally.gap_correlation);
  }
  tally.levels = static_cast<Row>(levels);
  tally.is_label = true;
  return tally;
}

// Replaces rows by their levels in a column that has these codes.
template <class T>
auto level_finder(const std::vector<std::uint8_t>& codes, const T* values, std::ptrdiff_t stride) {
  std::array<std::uint8_t, kCodes> level_of{};
  for (std::size_t i = 0; i < codes.size(); ++i) level_of[codes[i]] = static_cast<std::uint8_t>(i);
  return [=](std::span<Row> rows) {
    for (Row& row : rows) row = level_of[code_of(values[row * stride])];
  };
}

template <class T>
class DenseTally {
 public:
  DenseTally(const DenseMatrix<T>& matrix, std::span<const Kind> kinds, const Target& target,
             const Context& context)
      : matrix_(matrix),
        kinds_(kinds),
        target_(target),
        classes_(target.y.level_count() + 1),
        class_of_(matrix.rows),
        by_class_(classes_) {
    const Partition levels = target.y.levels(context);
    for (Row row = 0; row < matrix.rows; ++row) {
      const Row kept = target.kept(row);
      class_of_[row] =
          static_cast<std::uint8_t>(kept == kNoRow ? classes_ - 1 : levels.group_of(kept));
      by_class_[class_of_[row]].push_back(row);
    }
  }

  std::vector<Tally> operator()(const Context& context) const {
    // Runs of columns whose first rows look like labels.
    const bool across = std::abs(matrix_.column_stride) < std::abs(matrix_.row_stride);
    const std::size_t most = std::clamp<std::size_t>(matrix_.columns / context.threads() + 1,
                                                     across ? 64 : 1, across ? kTileColumns : 64);
    std::vector<std::pair<std::size_t, std::size_t>> tiles;
    for (std::size_t column = 0; column < matrix_.columns; ++column) {
      if (kinds_[column] == Kind::continuous || !looks_like_labels(column)) continue;
      if (tiles.empty() || tiles.back().second != column || column - tiles.back().first == most) {
        tiles.emplace_back(column, column);
      }
      ++tiles.back().second;
    }
    std::vector<Tally> tallies(matrix_.columns);
    const Context team = context.sized_for(matrix_.rows * matrix_.columns / 16);
    team.parallel_for(tiles.size(), [&](std::size_t tile) {
      const auto [begin, end] = tiles[tile];
      if (!across || end - begin < kLeastTileColumns || !count_across(begin, end, tallies, team)) {
        count_down(begin, end, tallies, team);
      }
    });
    return tallies;
  }

 private:
  const T* at(std::size_t row, std::size_t column) const {
    return matrix_.values + static_cast<std::ptrdiff_t>(row) * matrix_.row_stride +
           static_cast<std::ptrdiff_t>(column) * matrix_.column_stride;
  }

  bool looks_like_labels(std::size_t column) const {
    std::array<std::uint8_t, 8> codes{};
    write_codes(at(0, column), matrix_.row_stride, std::min(codes.size(), matrix_.rows),
                codes.data());
    return std::ranges::count(codes, kOtherCode) == 0;
  }

  bool count_across(std::size_t begin, std::size_t end, std::vector<Tally>& tallies,
                    const Context& context) const {
    RowCounter counter(end - begin, classes_);
    for (Row of_class = 0; of_class < classes_; ++of_class) {
      const std::vector<Row>& rows = by_class_[of_class];
      for (std::size_t first = 0; first < rows.size(); first += RowCounter::kRows) {
        if (first % (16 * RowCounter::kRows) == 0) context.check();
        const std::size_t count = std::min(RowCounter::kRows, rows.size() - first);
        for (std::size_t i = 0; i < count; ++i) {
          write_codes(at(rows[first + i], begin), matrix_.column_stride, end - begin,
                      counter.row(i));
        }
        if (!counter.add(count, of_class)) return false;
      }
    }
    for (std::size_t column = begin; column < end; ++column) {
      tallies[column] = finish(counter.of_column(column - begin), column, context);
    }
    return true;
  }

  void count_down(std::size_t begin, std::size_t end, std::vector<Tally>& tallies,
                  const Context& context) const {
    ColumnCounter counter(classes_);
    std::array<std::uint8_t, kRun> codes;  // NOLINT(*-member-init)
    for (std::size_t column = begin; column < end; ++column) {
      for (std::size_t first = 0; first < matrix_.rows; first += kRun) {
        if (first % (16 * kRun) == 16 * kRun - kRun) context.check();
        const std::size_t count = std::min(kRun, matrix_.rows - first);
        write_codes(at(first, column), matrix_.row_stride, count, codes.data());
        counter.add(codes.data(), &class_of_[first], count);
      }
      tallies[column] = finish(counter.take(), column, context);
    }
  }

  Tally finish(const CodeCounts& found, std::size_t column, const Context& context) const {
    const Tally tally = tally_of(found, kinds_[column], target_, context);
    if (!target_.follows_order || tally.levels < 2) return tally;
    if (tally.has_gaps || !target_.kept_as.empty()) return {};
    ValueCounts x = CountTable(found, found.codes.size(), classes_).x;
    x.kind = kinds_[column];
    const auto level_at = level_finder(found.codes, at(0, column), matrix_.row_stride);
    return may_be_series(target_, x, level_at) ? Tally() : tally;
  }

  const DenseMatrix<T>& matrix_;
  std::span<const Kind> kinds_;
  const Target& target_;
  Row classes_;
  std::vector<std::uint8_t> class_of_;
  std::vector<std::vector<Row>> by_class_;
};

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

Tallier::Tallier(const Column& target, const Options& options, const Context& context) {
  check(options);
  if (target.level_count() > 1 && is_plain(options, target.rows() - target.missing())) {
    target_ = std::make_shared<const Target>(target, options, context);
  }
}

template <class T>
std::vector<Tally> Tallier::operator()(const DenseMatrix<T>& matrix, std::span<const Kind> kinds,
                                       const Context& context) const {
  if (kinds.size() != matrix.columns || (target_ && matrix.rows != target_->rows)) {
    throw std::invalid_argument("a matrix needs the target's rows, and a kind for each column");
  }
  if (!target_ || !target_->y.is_label() || target_->y.level_count() > kMostClasses) {
    return std::vector<Tally>(matrix.columns);
  }
  return DenseTally<T>(matrix, kinds, *target_, context)(context);
}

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

template <class T>
std::optional<TableTest> tally_test(const T* x, const T* y, std::size_t rows, RowOrder order,
                                    const Context& context) {
  if (order == RowOrder::series || rows == 0) return std::nullopt;
  // The classes are y's codes between the least and the greatest of the first run.
  std::array<std::uint8_t, kRun> codes;    // NOLINT(*-member-init)
  std::array<std::uint8_t, kRun> classes;  // NOLINT(*-member-init)
  write_codes(y, 1, std::min(kRun, rows), classes.data());
  const auto [low, high] = std::ranges::minmax(std::span(classes).first(std::min(kRun, rows)));
  const auto width = static_cast<Row>(high - low + 1);
  if (high >= kOtherCode || width > kMostClasses) return std::nullopt;
  ColumnCounter counter(width);
  for (std::size_t first = 0; first < rows; first += kRun) {
    if (first % (16 * kRun) == 16 * kRun - kRun) context.check();
    const std::size_t count = std::min(kRun, rows - first);
    write_codes(x + first, 1, count, codes.data());
    write_codes(y + first, 1, count, classes.data());
    std::uint8_t largest = 0;
    for (std::size_t i = 0; i < count; ++i) largest = std::max(largest, classes[i] -= low);
    if (largest >= width) return std::nullopt;
    counter.add(codes.data(), classes.data(), count);
  }
  const CodeCounts found = counter.take();
  if (found.codes.back() >= kOtherCode) return std::nullopt;
  CountTable table(found, found.codes.size(), width);
  table.drop_empty_classes(std::vector<double>(width));
  if (!are_few_levels(table.x.sizes) || !are_few_levels(table.y.sizes)) return std::nullopt;
  if (order == RowOrder::automatic && follows_order(table.x.sizes, level_finder(found.codes, x, 1)))
    return std::nullopt;
  return Contingency(table.x.sizes, table.y.sizes, table.cells, context).test();
}

// NOLINTBEGIN(bugprone-macro-parentheses, cppcoreguidelines-macro-usage)
#define ORBITMI_TALLY(T)                                                                        \
  template std::vector<Tally> Tallier::operator()(const DenseMatrix<T>&, std::span<const Kind>, \
                                                  const Context&) const;                        \
  template std::optional<TableTest> tally_test(const T*, const T*, std::size_t, RowOrder,       \
                                               const Context&);
// NOLINTEND(bugprone-macro-parentheses, cppcoreguidelines-macro-usage)
ORBITMI_TALLY(std::int8_t)
ORBITMI_TALLY(std::uint8_t)
ORBITMI_TALLY(std::int16_t)
ORBITMI_TALLY(std::int32_t)
ORBITMI_TALLY(std::int64_t)
ORBITMI_TALLY(float)
ORBITMI_TALLY(double)

}  // namespace orbitmi
