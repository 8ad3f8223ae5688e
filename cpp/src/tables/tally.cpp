#include "orbitmi/tally.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <utility>

#include "conditions/serial.hpp"
#include "estimators/contingency.hpp"
#include "estimators/knn.hpp"
#include "tables/byte_counts.hpp"
#include "tables/tally_target.hpp"

namespace orbitmi {
namespace {

using Target = Tallier::Target;

constexpr Row kMostClasses = 64;
constexpr std::size_t kTileColumns = 1024;
// Across fewer columns than this, vectors would be mostly empty.
constexpr std::size_t kLeastTileColumns = 16;
constexpr std::size_t kRun = 4096;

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
          // The pieces of rows lie too far apart for the CPU to foresee.
          const Row later = rows[std::min(first + i + 4, rows.size() - 1)];
          for (std::size_t column = begin; column < end; column += 64 / sizeof(T))
            __builtin_prefetch(at(later, column));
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
