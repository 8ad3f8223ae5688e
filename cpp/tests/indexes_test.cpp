// The other indexes against the tree, which tree_test.cpp holds to brute force.
#include <algorithm>

#include "check.hpp"
#include "columns/coordinates.hpp"
#include "samples.hpp"
#include "search/cells.hpp"
#include "search/line.hpp"
#include "search/pencils.hpp"
#include "search/wide.hpp"

namespace orbitmi::test {
namespace {

// Normal scores of columns that share a factor, with ties in the last.
class Scores {
 public:
  Scores(Row rows, int dims, double noise) {
    const Values factor = uniform(rows, 0);
    columns_.reserve(dims);
    for (int axis = 1; axis <= dims; ++axis) {
      const Values values = noisy(factor, noise, axis);
      columns_.push_back(
          column_of(axis == dims ? rounded(values, 20) : values, Kind::continuous, axis));
      coordinates_.push_back(normal_scores(columns_.back(), Context()));
    }
  }

  IntAxes axes(std::initializer_list<int> which) const {
    IntAxes axes;
    for (const int axis : which) axes.push_back(coordinates_[axis].axis());
    return axes;
  }

 private:
  std::vector<Column> columns_;
  std::vector<Coordinate<std::int32_t>> coordinates_;
};

// Strata of unequal sizes.
Partition strata_of(Row rows, Row groups) {
  Buffer<Row> codes(rows);
  for (Row row = 0; row < rows; ++row) codes[row] = row * row % 5 % groups;
  return Partition::from_codes(std::move(codes), groups, Context());
}

TEST(pencils) {
  for (const auto& [rows, groups] :
       {std::pair<Row, Row>{2, 1}, {7, 1}, {33, 1}, {200, 3}, {1500, 1}, {1500, 3}}) {
    for (const double noise : {1e-3, 0.2, 10.0}) {
      const Scores scores(rows, 3, noise);
      const Partition strata = strata_of(rows, groups);
      for (const IntAxes& axes : {scores.axes({0, 1, 2}), scores.axes({0, 2})}) {
        const Tree<std::int32_t> tree(axes, strata, Context());
        for (const int k : {1, 5, 6, 30}) {
          if (static_cast<Row>(k) >= rows) continue;
          const Note size("rows", rows);
          const Note count("k", k);
          const Buffer<std::int32_t> expected = tree.kth_distance(k, nullptr, Context());
          at_every_level([&] {
            CHECK(
                std::ranges::equal(kth_distance_by_pencils(axes, strata, k, Context(2)), expected));
          });
        }
      }
    }
  }
}

TEST(wide) {
  for (const Row rows : {20, 301}) {
    const Scores scores(rows, 3, 0.5);
    const IntAxes axes = scores.axes({0, 1, 2});
    const Partition strata = strata_of(rows, 3);
    Buffer<std::uint8_t> wanted(rows, 1);
    wanted[3] = 0;
    for (const int k : {21, 100}) {
      const Buffer<std::int32_t> expected =
          Tree<std::int32_t>(axes, strata, Context()).kth_distance(k, wanted.data(), Context());
      at_every_level([&] {
        CHECK(std::ranges::equal(wide_kth_distance(axes, strata, k, wanted.data(), Context(2)),
                                 expected));
      });
    }
  }
}

TEST(windows) {
  for (const Row rows : {20, 200, 1501}) {
    for (const Row groups : {1, 3}) {
      const Note size("rows", rows);
      const Scores scores(rows, 2, 0.5);
      const Partition strata = strata_of(rows, groups);
      Buffer<std::int32_t> radius = Tree<std::int32_t>(scores.axes({0, 1}), strata, Context())
                                        .kth_distance(3, nullptr, Context());
      std::ranges::copy(std::array{-1, 0, 1, INT32_MAX}, radius.begin());
      for (const IntAxes& axes : {scores.axes({0}), scores.axes({1})}) {
        const Buffer<Row> expected =
            Tree<std::int32_t>(axes, strata, Context()).count_within({radius.data()}, Context());
        at_every_level([&] {
          const Windows found =
              Line<std::int32_t>(axes[0], strata, Context()).windows(radius.data(), Context(2));
          CHECK(std::ranges::equal(found.sizes(Context()), expected));
        });
      }
    }
  }
}

TEST(cells) {
  for (const Row rows : {20, 256, 257, 3001}) {
    for (const Row groups : {1, 3}) {
      const Note size("rows", rows);
      const Scores scores(rows, 5, 0.5);
      const Partition strata = strata_of(rows, groups);
      const auto tree = [&](std::initializer_list<int> which) {
        return Tree<std::int32_t>(scores.axes(which), strata, Context());
      };
      Buffer<std::int32_t> radius = tree({0, 1, 2, 3, 4}).kth_distance(5, nullptr, Context());
      std::ranges::copy(std::array{-1, 0, 1, INT32_MAX}, radius.begin());
      const Radii<std::int32_t> radii{radius.data()};
      const std::array expected{tree({0, 4}).count_within(radii, Context()),
                                tree({0, 4, 1, 2}).count_within(radii, Context()),
                                tree({0, 4, 3}).count_within(radii, Context())};
      at_every_level([&] {
        const auto found = count_in_cells(scores.axes({0, 4}), scores.axes({1, 2}),
                                          scores.axes({3}), strata, radius.data(), Context(2));
        CHECK(std::ranges::equal(found, expected, std::ranges::equal));
        const auto alone =
            count_in_cells(scores.axes({0, 4, 3}), {}, {}, strata, radius.data(), Context());
        CHECK(std::ranges::equal(alone[0], expected[2]));
      });
    }
  }
}

}  // namespace
}  // namespace orbitmi::test
