// The sweep against the tree, which tree_test.cpp checks against brute force.
#include "search/plane.hpp"

#include <algorithm>
#include <limits>

#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

// Most are small, and some are 0, negative or wider than the data.
template <class T>
std::vector<T> mixed_radii(Row rows, double usual, std::uint64_t seed) {
  std::vector<T> radii;
  for (const double u : uniform(rows, seed)) radii.push_back(static_cast<T>((u + 0.9) * usual));
  for (Row row = 3; row < rows; row += rows / 7 + 4) radii[row] = std::numeric_limits<T>::max();
  return radii;
}

template <class T>
void check_plane(const Values& x, const Values& y, double radius, Row most_strata, int threads) {
  const auto rows = static_cast<Row>(x.size());
  const Note note("rows", rows);
  Points<T> points;
  points.add_axis(x);
  points.add_axis(y);
  const Partition strata = most_strata > 1 ? random_strata(rows, most_strata, 1) : Partition(rows);
  const std::vector<T> along = mixed_radii<T>(rows, radius, 5);
  const std::vector<T> across = mixed_radii<T>(rows, radius, 6);
  const Context context(threads);
  const Buffer<Row> counts = Tree<T>(points.axes(), strata, context)
                                 .count_within({along.data(), across.data(), 1}, context);
  const std::vector<Row> expected(counts.begin(), counts.end());

  const Windows second = Line<T>(points.axes()[1], strata, context).windows(across.data(), context);
  // One axis is enough to keep the strata apart.
  for (const Partition& within : {strata, Partition(rows)}) {
    const Planes planes(Line<T>(points.axes()[0], within, context).windows(along.data(), context),
                        context);
    at_every_level([&] { CHECK(equal(planes.count(second, context), expected)); });
  }
}

void check_both(const Values& x, const Values& y, double radius, Row strata = 1, int threads = 1) {
  check_plane<double>(x, y, radius, strata, threads);
  check_plane<std::int32_t>(x, y, radius, strata, threads);
}

Values spread(Row rows, std::uint64_t seed) { return scaled(uniform(rows, seed), 1e6); }

TEST(rows_around_each_block_and_tier) {
  for (const Row rows : {1, 2, 15, 16, 17, 63, 64, 65, 1023, 1024, 1025, 16383, 16384}) {
    check_both(spread(rows, 1), spread(rows, 2), 1e5);
  }
}

TEST(four_tiers_on_several_threads) {
  constexpr Row kRows = 1 << 18;
  check_plane<std::int32_t>(spread(kRows, 1), spread(kRows, 2), 5e3, 1, 3);
}

TEST(strata_are_counted_apart) {
  for (const Row strata : {2, 9, 400}) check_both(spread(900, 1), spread(900, 2), 4e5, strata);
}

TEST(tied_and_collinear_points) {
  const Values grid = rounded(uniform(700, 1), 3);
  check_both(grid, rounded(uniform(700, 2), 3), 2);
  check_both(grid, Values(700, 7), 2);
  check_both(spread(700, 1), spread(700, 1), 1e5);
}

TEST(no_row_has_a_radius) { check_both(spread(3, 1), spread(3, 2), 0); }

}  // namespace
}  // namespace orbitmi::test
