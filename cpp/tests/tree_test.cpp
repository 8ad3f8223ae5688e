// The tree against brute force.
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

// For each row, the other rows of its stratum by distance and then by number.
template <class T>
using Ranking = std::vector<std::vector<std::pair<T, Row>>>;

template <class T>
Ranking<T> rank_others(const Points<T>& points, const Partition& strata) {
  Ranking<T> ranking(points.rows());
  for (Row row = 0; row < points.rows(); ++row) {
    for (Row other = 0; other < points.rows(); ++other) {
      if (other == row || strata.group_of(other) != strata.group_of(row)) continue;
      ranking[row].emplace_back(points.distance(row, other, 0, points.dims()), other);
    }
    std::sort(ranking[row].begin(), ranking[row].end());
  }
  return ranking;
}

template <class T>
void check_counts(const Tree<T>& tree, const Points<T>& points, const Ranking<T>& ranking,
                  const Radii<T>& radii) {
  const Note note("split", radii.split);
  std::vector<Row> expected(points.rows(), 0);
  for (Row row = 0; row < points.rows(); ++row) {
    if (radii.first[row] <= 0 || radii.rest[row] <= 0) continue;
    expected[row] = 1;
    for (const auto& [distance, other] : ranking[row]) {
      if (distance >= std::max(radii.first[row], radii.rest[row])) break;
      expected[row] += points.distance(row, other, 0, radii.split) < radii.first[row] &&
                       points.distance(row, other, radii.split, points.dims()) < radii.rest[row];
    }
  }
  at_every_level([&] { CHECK(equal(tree.count_within(radii, Context()), expected)); });
}

template <class T>
T just_above(T distance) {
  if constexpr (std::is_integral_v<T>) {
    return distance + 1;
  } else {
    return std::nextafter(distance, HUGE_VAL);
  }
}

template <class T>
void check_queries(const Tree<T>& tree, const Points<T>& points, const Ranking<T>& ranking, int k) {
  const Note note("k", k);
  const Row rows = points.rows();
  std::vector<T> kth(rows, 0);
  std::vector<std::vector<Row>> neighbours(rows);
  for (Row row = 0; row < rows; ++row) {
    const std::size_t count = std::min<std::size_t>(k, ranking[row].size());
    if (count > 0) kth[row] = ranking[row][count - 1].first;
    if (kth[row] == 0) continue;
    for (std::size_t i = 0; i < count; ++i) neighbours[row].push_back(ranking[row][i].second);
    std::sort(neighbours[row].begin(), neighbours[row].end());
  }
  std::vector<std::uint8_t> wanted(rows);
  std::vector<T> kth_if_wanted(rows);
  std::vector<T> above(rows);
  for (Row row = 0; row < rows; ++row) {
    wanted[row] = row % 5 == 1 ? 1 : 0;
    kth_if_wanted[row] = wanted[row] != 0 ? kth[row] : -1;
    above[row] = just_above(kth[row]);
  }

  at_every_level([&] {
    CHECK(equal(tree.kth_distance(k, nullptr, Context()), kth));
    CHECK(equal(tree.kth_distance(k, wanted.data(), Context()), kth_if_wanted));
    std::vector<std::vector<Row>> visited(rows);
    const auto visit = [&](Row row, const Row* found, int count) {
      visited[row].insert(visited[row].end(), found, found + count);
      std::sort(visited[row].begin(), visited[row].end());
    };
    tree.visit_neighbours(k, kth.data(), visit, Context());
    CHECK(visited == neighbours);
  });

  // Radii on and just past a neighbour tell < from <=.
  check_counts(tree, points, ranking, {kth.data()});
  check_counts(tree, points, ranking, {above.data()});
  if (points.dims() > 1) {
    std::reverse(above.begin(), above.end());
    above[0] = -1;
    check_counts(tree, points, ranking, {kth.data(), above.data(), points.dims() / 2});
  }
}

struct Case {
  Row rows;
  int dims;
  std::vector<int> ks;
  Row strata = 1;
};

using MakeAxis = std::function<Values(Row rows, int axis)>;

template <class T>
void check_tree(const Case& c, const MakeAxis& make_axis) {
  const Note type("type", std::is_integral_v<T> ? "int32" : "double");
  const Note rows("rows", c.rows);
  const Note dims("dims", c.dims);
  Points<T> points;
  for (int axis = 0; axis < c.dims; ++axis) points.add_axis(make_axis(c.rows, axis));
  const Partition strata = c.strata > 1 ? random_strata(c.rows, c.strata, 1) : Partition(c.rows);
  const Tree<T> tree(points.axes(), strata, Context());
  const Ranking<T> ranking = rank_others(points, strata);
  for (const int k : c.ks) check_queries(tree, points, ranking, k);
  const std::vector<T> widest(c.rows, std::numeric_limits<T>::max());
  check_counts(tree, points, ranking, {widest.data()});
}

void check_both(const Case& c, const MakeAxis& make_axis) {
  check_tree<double>(c, make_axis);
  check_tree<std::int32_t>(c, make_axis);
}

// Across all that the integer tree allows.
constexpr double kLargestInteger = (1 << 30) - 1;
Values scattered(Row rows, int axis) { return scaled(uniform(rows, axis), kLargestInteger); }
Values on_a_grid(Row rows, int axis) { return rounded(uniform(rows, axis), 3); }

void check_shape(const MakeAxis& make_axis) {
  for (const int dims : {1, 2, 3, 6}) check_both({101, dims, {1, 5, 25}}, make_axis);
}

TEST(every_dimension) {
  for (int dims = 1; dims <= 25; ++dims) check_both({70, dims, {4}}, scattered);
}

TEST(every_small_k) {
  std::vector<int> ks(24);
  for (std::size_t i = 0; i < ks.size(); ++i) ks[i] = static_cast<int>(i) + 1;
  for (const int dims : {2, 3, 4, 5}) check_both({53, dims, ks}, scattered);
}

TEST(large_k) {
  check_both({170, 2, {31, 32, 63, 64, 150}}, scattered);
  check_both({160, 25, {150}}, scattered);
}

TEST(rows_around_the_leaf_size) {
  for (const Row rows : {1, 2, 3, 5, 6, 7, 15, 16, 17, 31, 32, 33, 47, 48, 49, 65, 127, 129}) {
    check_both({rows, 2, {1, 5}}, scattered);
  }
}

TEST(deep_trees) {
  for (const int dims : {2, 5}) check_both({601, dims, {5}}, scattered);
}

TEST(the_limits_of_k_and_dimension) {
  check_both({40, 2, {kMaxK}}, scattered);
  check_both({20, kMaxDims, {3}}, scattered);
}

TEST(strata_are_searched_apart) {
  for (const Row strata : {2, 9, 150}) {
    const Note note("strata", strata);
    check_both({200, 1, {3}, strata}, scattered);
    check_both({200, 2, {1, 5, 40}, strata}, scattered);
    check_both({200, 3, {5}, strata}, on_a_grid);
  }
}

TEST(ties) { check_shape(on_a_grid); }

TEST(all_equal) {
  check_shape([](Row rows, int) { return Values(rows, 7); });
}

TEST(two_values_far_apart) {
  check_shape([](Row rows, int axis) {
    Values values = uniform(rows, axis);
    for (double& value : values) value = std::copysign(kLargestInteger, value);
    return values;
  });
}

TEST(one_large_tie_cluster) {
  check_shape(
      [](Row rows, int axis) { return zeroed(scattered(rows, axis), uniform(rows, 99), 0.7); });
}

TEST(sorted_rows) {
  check_shape([](Row rows, int axis) {
    Values values = scattered(rows, axis);
    std::sort(values.begin(), values.end());
    return scaled(values, axis % 2 == 0 ? 1 : -1);
  });
}

TEST(points_on_a_line) {
  check_shape([](Row rows, int axis) { return scaled(scattered(rows, 0), 1.0 / (axis + 1)); });
}

TEST(extreme_magnitudes) {
  for (const double scale : {1e300, 1e-300, 1e-320}) {
    check_tree<double>({101, 3, {1, 5, 25}},
                       [&](Row rows, int axis) { return scaled(uniform(rows, axis), scale); });
  }
  check_tree<double>({101, 2, {5}}, [](Row rows, int axis) {
    return scaled(uniform(rows, axis), axis == 0 ? 1e-300 : 1e300);
  });
}

// Here centre + radius rounds, so it is no substitute for the distance.
TEST(mixed_magnitudes_on_one_axis) {
  check_tree<double>({101, 2, {1, 5, 25}}, [](Row rows, int axis) {
    Values values = uniform(rows, axis);
    for (Row row = 0; row < rows; ++row) values[row] *= std::pow(1e8, row % 4);
    return values;
  });
}

TEST(leaves_are_small_and_respect_strata) {
  Points<double> points;
  for (int axis = 0; axis < 2; ++axis) points.add_axis(scattered(500, axis));
  const Partition strata = random_strata(500, 7, 1);
  const Partition leaves = Tree<double>(points.axes(), strata, Context()).leaves(1, Context());
  CHECK(leaves.rows() == 500 && leaves.largest() <= 16 && leaves.groups() < 500 / 4);
  for (Row row = 0; row < 500; ++row) {
    CHECK(strata.group_of(row) == strata.group_of(leaves.member(leaves.group_of(row))));
  }
}

}  // namespace
}  // namespace orbitmi::test
