// The default estimate for two columns against brute-force KSG-1 on their scores.
#include <cmath>

#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

// For 1 to n, less a constant that cancels.
Values digammas(Row n) {
  Values psi(n + 1, 0);
  for (Row i = 1; i < n; ++i) psi[i + 1] = psi[i] + 1.0 / i;
  return psi;
}

Values brute_force(const Column& x, const Column& y, const std::vector<int>& ks) {
  const Row n = x.rows();
  const Values psi = digammas(n);
  Values estimates(ks.size(), 0);
  std::vector<std::int32_t> dx(n);
  std::vector<std::int32_t> dy(n);
  std::vector<std::int32_t> joint(n);
  for (Row i = 0; i < n; ++i) {
    int same_x = 0;
    int same_y = 0;
    int same_both = 0;
    for (Row j = 0; j < n; ++j) {
      dx[j] = std::abs(x.scores()[j] - x.scores()[i]);
      dy[j] = std::abs(y.scores()[j] - y.scores()[i]);
      joint[j] = std::max(dx[j], dy[j]);
      const bool in_x = x.values()[j] == x.values()[i];
      const bool in_y = y.values()[j] == y.values()[i];
      same_x += in_x;
      same_y += in_y;
      same_both += in_x && in_y;
    }
    std::partial_sort(joint.begin(), joint.begin() + ks.back() + 1, joint.end());
    for (std::size_t which = 0; which < ks.size(); ++which) {
      const int k = ks[which];
      const auto closer = [&](const std::vector<std::int32_t>& d) {
        return std::count_if(d.begin(), d.end(),
                             [epsilon = joint[k]](int v) { return v < epsilon; });
      };
      // A row with k exact copies takes its term's mean over the dither.
      const double term = same_both > k ? psi[same_both] - psi[same_x] - psi[same_y]
                                        : psi[k] - psi[closer(dx)] - psi[closer(dy)];
      estimates[which] += (term + psi[n]) / n;
    }
  }
  return estimates;
}

// `ks` ascends.
void check_pair(const Values& xs, const Values& ys, const std::vector<int>& ks = {1, 5, 20}) {
  // With one seed, equal ranks would share a dither and mutual_info would draw another.
  const Column x = column_of(xs, Kind::continuous, 1);
  const Column y = column_of(ys, Kind::continuous, 2);
  const Note rows("rows", x.rows());
  const Values expected = brute_force(x, y, ks);
  for (std::size_t i = 0; i < ks.size(); ++i) {
    const Note k("k", ks[i]);
    Options options;
    options.method = Method::ksg1;  // the default has another route for sparse columns
    options.k = ks[i];
    const double value = mutual_info({{&y}, {&x}, {}}, options).value;
    CHECK(std::abs(value - expected[i]) < 1e-11);
    at_every_level([&] { CHECK(mutual_info({{&x}, {&y}, {}}, options).value == value); });
  }
}

TEST(untied_pairs) {
  const Values x = uniform(1201, 0);
  check_pair(x, uniform(x.size(), 1), {1, 3, 5, 10, 20, 21, 150});
  check_pair(x, noisy(x, 0.3, 1));
}

TEST(every_k_on_few_rows) {
  for (const Row rows : {2, 3, 6, 7, 15, 16, 17, 33, 65}) {
    std::vector<int> ks(rows - 1);
    for (std::size_t i = 0; i < ks.size(); ++i) ks[i] = static_cast<int>(i) + 1;
    check_pair(uniform(rows, 0), uniform(rows, 1), ks);
  }
}

TEST(deterministic_pairs) {
  const Values x = uniform(701, 0);
  Values wave = x;
  for (double& value : wave) value = std::sin(20 * value);
  for (const Values& y : {x, scaled(x, -1), noisy(x, 1e-3, 1), wave}) check_pair(x, y);
}

TEST(rounded_pairs) {
  const Values x = uniform(701, 0);
  const Values y = noisy(x, 0.5, 1);
  for (const double factor : {1, 8, 100}) {
    check_pair(rounded(x, factor), y);
    check_pair(rounded(x, factor), rounded(y, 6));
  }
}

TEST(one_huge_tie_cluster) {
  const Values x = uniform(1201, 0);
  const Values y = noisy(x, 0.5, 1);
  const Values gate = uniform(x.size(), 2);
  check_pair(zeroed(x, gate, 0.8), y);
  check_pair(zeroed(x, gate, 0.8), zeroed(y, gate, 0.8));
  check_pair(zeroed(x, gate, 0.6), zeroed(y, uniform(x.size(), 3), 0.2));
}

// A thin strip this long is searched in more than one piece.
TEST(a_tie_cluster_of_thousands) {
  const Values x = uniform(2503, 0);
  check_pair(zeroed(x, x, 0.9), noisy(x, 1, 1), {5});
}

}  // namespace
}  // namespace orbitmi::test
