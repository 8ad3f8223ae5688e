#include "search/pencils.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using kernels::Bin;
using kernels::kPadAbove;
using kernels::kPadBelow;
using kernels::kScoreLimit;

// With this many bins on each axis but the last, a vector's queries fill about a square or a cube
// for independent columns.
Row bins_for(std::size_t dims, Row rows, int k) {
  const double vectors = rows / std::max(16.0, 2.0 * k);
  return static_cast<Row>(dims == 2 ? std::sqrt(vectors) : std::cbrt(vectors)) + 1;
}

// A stratum's pencils. With two axes, the first is both a and b, and a has a single bin.
struct Grid {
  Row rows;
  Row first_pencil;
  std::array<Row, 2> counts;
  std::array<std::vector<Bin>, 2> bins;
};

// Cuts each stratum into bins of equal counts. Returns each row's part of its pencil's number.
Buffer<Row> cut(const Axis<std::int32_t>& axis, int side, const Partition& strata,
                std::vector<Grid>& grids, const Context& context) {
  const Buffer<Row> arranged = strata.arrange(axis.order, context);
  Buffer<Row> parts(arranged.size());
  Row first = 0;
  for (Grid& grid : grids) {
    context.check();
    const Row size = (grid.rows - 1) / grid.counts[side] + 1;
    const auto at = [&](Row i) { return axis.value[arranged[first + std::min(i, grid.rows - 1)]]; };
    for (Row bin = 0; bin < grid.counts[side]; ++bin) {
      const Row begin = std::min(bin * size, grid.rows);
      grid.bins[side].push_back({at(begin), at(begin + size - 1)});
      std::fill_n(parts.data() + first + begin, std::min(size, grid.rows - begin),
                  side == 0 ? bin * grid.counts[1] : grid.first_pencil + bin);
    }
    first += grid.rows;
  }
  return scatter(parts, arranged.data(), arranged.size(), context);
}

// Each row's pencil. Fills in the grids' bins.
Buffer<Row> pencils_of(std::span<const Axis<std::int32_t>> axes, const Partition& strata,
                       std::vector<Grid>& grids, const Context& context) {
  if (axes.size() == 2) {
    for (Grid& grid : grids) grid.bins[0] = {{-kScoreLimit + 1, kScoreLimit - 1}};
    return cut(axes[0], 1, strata, grids, context);
  }
  std::array<Buffer<Row>, 2> parts;
  context.sized_for(strata.rows() / 8).parallel_for(2, [&](std::size_t side) {
    parts[side] = cut(axes[side], static_cast<int>(side), strata, grids, context);
  });
  for (Row row = 0; row < strata.rows(); ++row) parts[0][row] += parts[1][row];
  return std::move(parts[0]);
}

}  // namespace

bool suits_pencils(std::size_t dims, const Partition& strata, Row largest_level, int k) {
  constexpr Row kLeastUsualSize = 64;
  const Row usual = strata.rows() / strata.groups();
  if (dims < 2 || dims > 3 || (strata.groups() > 1 && usual < kLeastUsualSize)) return false;
  if (strata.smallest() <= static_cast<Row>(k)) return false;
  return largest_level <= strata.rows() / (4 * bins_for(dims, usual, k));
}

Buffer<std::int32_t> kth_distance_by_pencils(std::span<const Axis<std::int32_t>> axes,
                                             const Partition& strata, int k,
                                             const Context& context) {
  const Row rows = strata.rows();
  const std::size_t dims = axes.size();
  std::vector<Grid> grids;
  std::vector<Row> stratum_of;  // by pencil
  for (Row stratum = 0; stratum < strata.groups(); ++stratum) {
    const Row bins = bins_for(dims, strata.size(stratum), k);
    const std::array counts{dims == 2 ? 1 : bins, bins};
    grids.push_back({strata.size(stratum), static_cast<Row>(stratum_of.size()), counts, {}});
    stratum_of.insert(stratum_of.end(), std::size_t{counts[0]} * counts[1], stratum);
  }
  Buffer<Row> place = pencils_of(axes, strata, grids, context);  // and later each row's place
  std::vector<Row> next(stratum_of.size(), 0);
  context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) ++next[place[row]];
  });
  std::vector<kernels::Pencil> pencils;
  Row size = 0;
  for (Row& count : next) {
    pencils.push_back({size + kPadBelow, size + kPadBelow + count});
    count = pencils.back().begin;
    size = pencils.back().end + kPadAbove;
  }
  size += kernels::kSiftAhead;
  context.serial_blocks(rows, [&, order = axes.back().order](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      if (i + kLookAhead < end) __builtin_prefetch(&place[order[i + kLookAhead]], 1);
      place[order[i]] = next[place[order[i]]]++;
    }
  });

  // The coordinates, and then the least distance, which puts padding out of reach.
  std::vector<Buffer<std::int32_t>> points(dims + 1);
  context.sized_for(rows / 4).parallel_for(points.size(), [&](std::size_t axis) {
    const auto value = [values = axes[axis % dims].value](std::size_t row) { return values[row]; };
    points[axis] = axis < dims
                       ? scatter_each<std::int32_t>(rows, value, place.data(), size, context)
                       : Buffer<std::int32_t>(size, 0);
    const std::int32_t padding = axis < dims ? kScoreLimit - 1 : INT32_MAX;
    std::fill_n(points[axis].end() - kernels::kSiftAhead, kernels::kSiftAhead, padding);
    for (const kernels::Pencil& pencil : pencils) {
      std::fill_n(&points[axis][pencil.begin - kPadBelow], kPadBelow, padding);
      std::fill_n(&points[axis][pencil.end], kPadAbove, padding);
    }
  });
  Buffer<std::int32_t> by_place(size);
  context.parallel_for(pencils.size(), [&](std::size_t pencil) {
    const Grid& grid = grids[stratum_of[pencil]];
    const kernels::PencilView view{grid.counts[0],
                                   grid.counts[1],
                                   grid.bins[0].data(),
                                   grid.bins[1].data(),
                                   &pencils[grid.first_pencil],
                                   points[0].data(),
                                   points[dims - 2].data(),
                                   points[dims - 1].data(),
                                   points[dims].data()};
    kernels::active().pencil_kth_distance(view, static_cast<Row>(pencil) - grid.first_pencil, k,
                                          by_place.data());
  });
  Buffer<std::int32_t> distance(rows);
  context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) distance[row] = by_place[place[row]];
  });
  return distance;
}

}  // namespace orbitmi
