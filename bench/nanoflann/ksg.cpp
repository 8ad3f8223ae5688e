// The searches of KSG-1 with k = 5 on nanoflann. Prints their seconds and the mean marginal count.
// Arguments: a file of doubles stored column by column, its rows and its columns. The first half
// of the columns is x.
#include <chrono>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "chebyshev.hpp"

namespace {

using orbitmi::test::Chebyshev;
using orbitmi::test::ChebyshevIndex;
using Values = std::vector<double>;
constexpr std::size_t kNeighbours = 5;

// A result set that only counts, which spares nanoflann a list of the points.
struct Counter {
  using DistanceType = double;

  double radius;
  std::size_t count = 0;

  bool addPoint(double distance, std::size_t /*row*/) {
    count += distance < radius ? 1 : 0;
    return true;
  }
  double worstDist() const { return radius; }
  static bool full() { return true; }
  static void sort() {}
};

Values by_row(const double* columns, std::size_t rows, std::size_t dims) {
  Values points(rows * dims);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = columns[i % dims * rows + i / dims];
  return points;
}

Values kth_distances(const Chebyshev& data) {
  const ChebyshevIndex index(data.dims, data);
  Values kth(data.rows);
  Values distances(kNeighbours + 1);
  std::vector<std::uint32_t> found(kNeighbours + 1);
  for (std::size_t row = 0; row < data.rows; ++row) {
    index.knnSearch(data.point(row), found.size(), found.data(), distances.data());
    kth[row] = distances.back();
  }
  return kth;
}

std::size_t count_within(const Chebyshev& data, const Values& radii) {
  const ChebyshevIndex index(data.dims, data);
  std::size_t total = 0;
  for (std::size_t row = 0; row < data.rows; ++row) {
    Counter counter{radii[row]};
    index.findNeighbors(counter, data.point(row), {});
    total += counter.count;
  }
  return total;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const std::size_t rows = std::stoul(arguments[2]);
  const std::size_t dims = std::stoul(arguments[3]);
  Values columns(rows * dims);
  std::ifstream file(arguments[1], std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(columns.data()), columns.size() * sizeof(double)))
    return 1;

  const auto start = std::chrono::steady_clock::now();
  const Values radii = kth_distances({by_row(columns.data(), rows, dims).data(), rows, dims});
  std::size_t total = 0;
  for (const double* block : {columns.data(), columns.data() + rows * dims / 2}) {
    total += count_within({by_row(block, rows, dims / 2).data(), rows, dims / 2}, radii);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << taken.count() << ' ' << total / (2 * rows) << '\n';
}
