// The tree against an independent one, on more rows than brute force could check quickly.
#include "chebyshev.hpp"
#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

// Compares distances, because the rows at them may tie. The values are whole numbers, so one
// answer serves both trees.
void compare(Row rows, int dims, int k, double scale) {
  const Note dims_note("dims", dims);
  const Note k_note("k", k);
  Points<double> reals;
  Points<std::int32_t> integers;
  for (int axis = 0; axis < dims; ++axis) {
    const Values values = rounded(noisy(uniform(rows, 0), 0.5, axis + 1), scale);
    reals.add_axis(values);
    integers.add_axis(values);
  }

  Values by_row;
  for (Row row = 0; row < rows; ++row) {
    for (int axis = 0; axis < dims; ++axis) by_row.push_back(reals.at(row, axis));
  }
  const Chebyshev data{by_row.data(), rows, static_cast<std::size_t>(dims)};
  const ChebyshevIndex index(dims, data);
  Values kth(rows);
  std::vector<std::int32_t> whole_kth(rows);
  std::vector<Row> closer(rows);
  Values distances(k + 1);
  std::vector<Row> found(k + 1);
  for (Row row = 0; row < rows; ++row) {
    CHECK(index.knnSearch(data.point(row), k + 1, found.data(), distances.data()) == found.size());
    kth[row] = distances[k];
    whole_kth[row] = static_cast<std::int32_t>(kth[row]);
    closer[row] =
        std::lower_bound(distances.begin(), distances.end(), kth[row]) - distances.begin();
  }

  const Tree<double> real_tree(reals.axes(), Partition(rows), Context());
  const Tree<std::int32_t> integer_tree(integers.axes(), Partition(rows), Context());
  at_every_level([&] {
    CHECK(equal(real_tree.kth_distance(k, nullptr, Context()), kth));
    CHECK(equal(integer_tree.kth_distance(k, nullptr, Context()), whole_kth));
    CHECK(equal(real_tree.count_within({kth.data()}, Context()), closer));
    CHECK(equal(integer_tree.count_within({whole_kth.data()}, Context()), closer));
  });
}

TEST(agrees_with_nanoflann) {
  compare(5003, 1, 5, 1e8);
  compare(20011, 2, 3, 1e8);
  compare(1009, 2, 150, 1e8);
  compare(3001, 3, 10, 1e8);
  compare(2003, 4, 20, 1e8);
  compare(1009, 8, 3, 1e8);
  compare(307, 25, 1, 1e8);
}

TEST(agrees_with_nanoflann_on_ties) {
  compare(3001, 2, 5, 20);
  compare(1009, 5, 5, 3);
}

}  // namespace
}  // namespace orbitmi::test
