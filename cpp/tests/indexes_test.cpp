// Pencils and cells against the tree, which tree_test.cpp holds to brute force.
#include <algorithm>

#include "check.hpp"
#include "columns/coordinates.hpp"
#include "samples.hpp"
#include "search/cells.hpp"
#include "search/pencils.hpp"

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

TEST(pencils) {
  for (const Row rows : {2, 7, 33, 2500}) {
    for (const double noise : {1e-3, 0.2, 10.0}) {
      const Scores scores(rows, 3, noise);
      const IntAxes axes = scores.axes({0, 1, 2});
      const Tree<std::int32_t> tree(axes, Partition(rows), Context());
      for (const int k : {1, 5, 6, 30}) {
        if (static_cast<Row>(k) >= rows) continue;
        const Note size("rows", rows);
        const Note count("k", k);
        const Buffer<std::int32_t> expected = tree.kth_distance(k, nullptr, Context());
        at_every_level([&] {
          const auto found =
              kth_distance_by_pencils(std::span(axes).first<3>(), rows, k, Context(2));
          CHECK(std::ranges::equal(found, expected));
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
      Buffer<Row> codes(rows);
      for (Row row = 0; row < rows; ++row) codes[row] = row * row % 5 % groups;
      const Partition strata = Partition::from_codes(std::move(codes), groups, Context());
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
