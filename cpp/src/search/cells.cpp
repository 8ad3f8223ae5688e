#include "search/cells.hpp"

#include <algorithm>
#include <span>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using kernels::CellBounds;
using kernels::kCellSize;
using kernels::kScoreLimit;

// A task takes the queries of this many cells through every cell that they reach, so that it
// builds a cell's sets once for all of them.
constexpr Row kTaskCells = 32;

// Along each shared axis, an interval [low, high).
struct Interval {
  std::int32_t low = kScoreLimit;
  std::int32_t high = -kScoreLimit;

  void include(const Interval& other) {
    *this = {std::min(low, other.low), std::max(high, other.high)};
  }
};

bool meet(std::span<const Interval> a, std::span<const Interval> b) {
  return std::ranges::equal(
      a, b, [](const Interval& p, const Interval& q) { return p.low < q.high && q.low < p.high; });
}

// The rows of compact cells, with each cell's points sorted along every axis.
class Cells {
 public:
  Cells(const std::array<const IntAxes*, 3>& parts, const Partition& strata, const Context& context)
      : strata_(strata), shared_(parts[0]->size()) {
    for (std::size_t part = 0; part < 3; ++part) {
      axes_.insert(axes_.end(), parts[part]->begin(), parts[part]->end());
      ends_[part] = static_cast<int>(axes_.size());
    }
    const Partition cells =
        Tree<std::int32_t>(*parts[0], strata, context).cells(kCellSize, context);
    starts_ = cells.starts();
    rows_ = cells.arrange(nullptr, context);
    Buffer<std::uint8_t> point_of(rows_.size());
    context.serial_blocks(rows_.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        point_of[rows_[i]] = static_cast<std::uint8_t>(i - starts_[cells.group_of(rows_[i])]);
      }
    });
    values_.resize(axes_.size());
    points_.resize(axes_.size());
    context.sized_for(rows_.size()).parallel_for(axes_.size(), [&](std::size_t axis) {
      const Buffer<Row> sorted = cells.arrange(axes_[axis].order, context);
      values_[axis] = Buffer<std::int32_t>(sorted.size());
      points_[axis] = Buffer<std::uint8_t>(sorted.size());
      context.serial_blocks(sorted.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          values_[axis][i] = axes_[axis].value[sorted[i]];
          points_[axis][i] = point_of[sorted[i]];
        }
      });
    });
    for (Row cell = 0; cell < count(); ++cell) {
      for (std::size_t axis = 0; axis < shared_; ++axis) {
        boxes_.push_back({values_[axis][starts_[cell]], values_[axis][starts_[cell + 1] - 1] + 1});
      }
    }
  }

  Row count() const { return static_cast<Row>(starts_.size()) - 1; }
  const Buffer<Row>& rows() const { return rows_; }

  // The counts for the points of the cells [begin, end), in the order of rows().
  void answer(Row begin, Row end, const std::int32_t* radius, std::array<Buffer<Row>, 3>& out,
              const Context& context) const {
    const std::size_t dims = axes_.size();
    std::vector<CellBounds> bounds((end - begin) * dims);
    std::vector<Interval> reach((end - begin + 1) * shared_);  // of each cell, and then of all
    const auto reach_of = [&](Row cell) {
      return std::span(&reach[(cell - begin) * shared_], shared_);
    };
    for (Row cell = begin; cell < end; ++cell) {
      for (std::size_t axis = 0; axis < dims; ++axis) {
        const Interval all = write_bounds(cell, axis, radius, bounds[(cell - begin) * dims + axis]);
        if (axis >= shared_) continue;
        reach_of(cell)[axis] = all;
        reach_of(end)[axis].include(all);
      }
    }

    std::vector<kernels::CellAxis> sets(dims);
    Buffer<Row> counts(std::size_t{end - begin} * 3 * kCellSize, 0);
    const auto counts_of = [&](Row cell) {
      return &counts[std::size_t{cell - begin} * 3 * kCellSize];
    };
    // Cells come stratum by stratum.
    Row other = begin;
    while (other > 0 && stratum(other - 1) == stratum(begin)) --other;
    for (; other < count() && stratum(other) <= stratum(end - 1); ++other) {
      const std::span box(&boxes_[other * shared_], shared_);
      if (!meet(box, reach_of(end))) continue;
      context.check();
      const kernels::Cell target{sets.data(), size(other), {ends_[0], ends_[1], ends_[2]}};
      bool filled = false;
      for (Row cell = begin; cell < end; ++cell) {
        if (!meet(box, reach_of(cell)) || stratum(cell) != stratum(other)) continue;
        if (!std::exchange(filled, true)) fill(other, sets);
        kernels::active().count_in_cell(
            target, {&bounds[(cell - begin) * dims], size(cell), counts_of(cell)});
      }
    }
    for (std::size_t part = 0; part < 3 && !out[part].empty(); ++part) {
      for (Row cell = begin; cell < end; ++cell) {
        std::copy_n(counts_of(cell) + part * kCellSize, size(cell), &out[part][starts_[cell]]);
      }
    }
  }

 private:
  Row size(Row cell) const { return starts_[cell + 1] - starts_[cell]; }
  Row stratum(Row cell) const { return strata_.group_of(rows_[starts_[cell]]); }

  void fill(Row cell, std::vector<kernels::CellAxis>& sets) const {
    for (std::size_t axis = 0; axis < sets.size(); ++axis) {
      kernels::active().fill_cell_axis(&values_[axis][starts_[cell]], &points_[axis][starts_[cell]],
                                       size(cell), sets[axis]);
    }
  }

  // Returns the interval that holds them all. Spare places and rows with no radius get empty ones.
  Interval write_bounds(Row cell, std::size_t axis, const std::int32_t* radius,
                        CellBounds& bounds) const {
    Interval all;
    for (Row point = 0; point < kCellSize; ++point) {
      Interval own;
      if (const Row row = point < size(cell) ? rows_[starts_[cell] + point] : kNoRow;
          row != kNoRow && radius[row] > 0) {
        const std::int64_t value = axes_[axis].value[row];
        own = {static_cast<std::int32_t>(
                   std::max<std::int64_t>(value - radius[row] + 1, -kScoreLimit)),
               static_cast<std::int32_t>(std::min<std::int64_t>(value + radius[row], kScoreLimit))};
      }
      bounds.low[point] = own.low;
      bounds.high[point] = own.high;
      all.include(own);
    }
    return all;
  }

  const Partition& strata_;
  std::size_t shared_;
  IntAxes axes_;
  std::array<int, 3> ends_{};
  std::vector<Row> starts_;
  Buffer<Row> rows_;
  std::vector<Buffer<std::int32_t>> values_;  // by axis, ascending within each cell
  std::vector<Buffer<std::uint8_t>> points_;  // the number in its cell of each of those
  std::vector<Interval> boxes_;               // [cell][shared axis]
};

}  // namespace

bool suits_cells(std::size_t axes, const Partition& strata) {
  constexpr std::size_t kMostAxes = 64;
  return axes <= kMostAxes && strata.rows() / strata.groups() >= kCellSize;
}

std::array<Buffer<Row>, 3> count_in_cells(const IntAxes& shared, const IntAxes& first,
                                          const IntAxes& second, const Partition& strata,
                                          const std::int32_t* radius, const Context& context) {
  const Cells cells({&shared, &first, &second}, strata, context);
  const std::size_t rows = strata.rows();
  std::array<Buffer<Row>, 3> counts;
  const std::span made(counts.data(), first.empty() ? 1 : 3);
  for (Buffer<Row>& part : made) part = Buffer<Row>(rows);
  // Short tables have too few cells to give each thread a whole task.
  const Row step = std::clamp<Row>(cells.count() / (2 * context.threads()), 1, kTaskCells);
  context.parallel_for((cells.count() + step - 1) / step, [&](std::size_t task) {
    const auto begin = static_cast<Row>(task * step);
    cells.answer(begin, std::min(begin + step, cells.count()), radius, counts, context);
  });
  for (Buffer<Row>& part : made) part = scatter(part, cells.rows().data(), rows, context);
  return counts;
}

}  // namespace orbitmi
