#include "search/pencils.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using kernels::kPadAbove;
using kernels::kPadBelow;
using kernels::kScoreLimit;

// With this many bins on each axis, a vector's queries fill about a cube for independent columns.
Row bins_for(Row rows, int k) {
  return static_cast<Row>(std::cbrt(rows / std::max(12.0, 2.0 * k))) + 1;
}

// One axis cut into bins of equal counts.
struct Cut {
  Cut() = default;
  Cut(const Axis<std::int32_t>& axis, Row rows, Row count, const Context& context) {
    const std::size_t size = (rows + count - 1) / count;
    for (std::size_t begin = 0; bins.size() < count; begin += size) {
      const auto at = [&](std::size_t i) {
        return axis.value[axis.order[std::min<std::size_t>(i, rows - 1)]];
      };
      bins.push_back({at(begin), at(begin + size - 1)});
    }
    bin_of = scatter_each<std::uint8_t>(
        rows,
        [size = static_cast<Row>(size)](std::size_t i) {
          return static_cast<std::uint8_t>(static_cast<Row>(i) / size);
        },
        axis.order, rows, context);
  }

  std::vector<kernels::Bin> bins;
  Buffer<std::uint8_t> bin_of;  // by row
};
static_assert(std::size_t{255} * 255 * 255 * 12 > kMaxRows, "a bin's number fits a byte");

}  // namespace

bool suits_pencils(Row rows, Row largest_level, int k) {
  return rows > static_cast<Row>(k) && largest_level <= rows / (4 * bins_for(rows, k));
}

Buffer<std::int32_t> kth_distance_by_pencils(std::span<const Axis<std::int32_t>, 3> axes, Row rows,
                                             int k, const Context& context) {
  const Row bins = bins_for(rows, k);
  std::array<Cut, 2> cuts;
  context.sized_for(rows / 8).parallel_for(
      2, [&](std::size_t i) { cuts[i] = Cut(axes[i], rows, bins, context); });
  Buffer<Row> place(rows);  // each row's pencil, and later its place
  std::vector<Row> next(std::size_t{bins} * bins, 0);
  context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      ++next[place[row] = cuts[0].bin_of[row] * bins + cuts[1].bin_of[row]];
    }
  });
  std::vector<kernels::Pencil> pencils;
  Row size = 0;
  for (Row& count : next) {
    pencils.push_back({size + kPadBelow, size + kPadBelow + count});
    count = pencils.back().begin;
    size = pencils.back().end + kPadAbove;
  }
  context.serial_blocks(rows, [&, order = axes[2].order](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      if (i + kLookAhead < end) __builtin_prefetch(&place[order[i + kLookAhead]], 1);
      place[order[i]] = next[place[order[i]]]++;
    }
  });

  // The three coordinates, and the least distance, which puts padding out of reach.
  std::array<Buffer<std::int32_t>, 4> points;
  context.sized_for(rows / 4).parallel_for(points.size(), [&](std::size_t axis) {
    const auto value = [values = axes[axis % 3].value](std::size_t row) { return values[row]; };
    points[axis] = axis < 3 ? scatter_each<std::int32_t>(rows, value, place.data(), size, context)
                            : Buffer<std::int32_t>(size, 0);
    const std::int32_t padding = axis < 3 ? kScoreLimit - 1 : INT32_MAX;
    for (const kernels::Pencil& pencil : pencils) {
      std::fill_n(&points[axis][pencil.begin - kPadBelow], kPadBelow, padding);
      std::fill_n(&points[axis][pencil.end], kPadAbove, padding);
    }
  });
  const kernels::PencilView view{bins,
                                 cuts[0].bins.data(),
                                 cuts[1].bins.data(),
                                 pencils.data(),
                                 points[0].data(),
                                 points[1].data(),
                                 points[2].data(),
                                 points[3].data()};
  Buffer<std::int32_t> by_place(size);
  context.parallel_for(pencils.size(), [&](std::size_t pencil) {
    kernels::active().pencil_kth_distance(view, static_cast<Row>(pencil), k, by_place.data());
  });
  Buffer<std::int32_t> distance(rows);
  context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) distance[row] = by_place[place[row]];
  });
  return distance;
}

}  // namespace orbitmi
