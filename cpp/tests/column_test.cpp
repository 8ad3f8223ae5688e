// A column's order, levels and scores against the standard library's sort.
#include <cmath>
#include <limits>

#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

using Limits = std::numeric_limits<double>;
constexpr double kNaN = Limits::quiet_NaN();

template <class T>
std::vector<T> copy_of(const T* data, std::size_t size) {
  return {data, data + size};
}

void check_order(const Column& column, const Values& values) {
  Values sorted;
  for (const double value : values) {
    if (!std::isnan(value)) sorted.push_back(value);
  }
  std::sort(sorted.begin(), sorted.end());
  CHECK(column.rows() == values.size() && column.missing() == values.size() - sorted.size());

  const Partition levels = column.levels(Context());
  std::vector<bool> seen(values.size(), false);
  Row count = 0;
  Row largest = 1;
  for (Row i = 0; i < column.rows(); ++i) {
    const Row row = column.order()[i];
    CHECK(row < column.rows() && !seen[row]);
    seen[row] = true;
    if (i >= sorted.size()) {
      CHECK(std::isnan(values[row]) && levels.group_of(row) == count);
      continue;
    }
    CHECK(values[row] == sorted[i] && column.ranked_value(i) == sorted[i]);
    if (i == 0 || sorted[i] != sorted[i - 1]) CHECK(column.level_start(count++) == i);
    CHECK(levels.group_of(row) == count - 1);
    largest = std::max(largest, i + 1 - column.level_start(count - 1));
  }
  CHECK(column.level_count() == count && column.level_start(count) == sorted.size());
  CHECK(column.largest_level() == largest);
  CHECK(column.tied() == (count < values.size()));
}

void check_scores(const Column& column) {
  const std::int32_t* sorted = column.sorted_scores();
  CHECK(std::is_sorted(sorted, sorted + column.rows()));
  CHECK(sorted[0] >= 0 && sorted[column.rows() - 1] < 1 << 30);
  for (Row level = 0; level < column.level_count(); ++level) {
    const Row begin = column.level_start(level);
    const Row end = column.level_start(level + 1);
    for (Row i = begin; i < end; ++i) {
      CHECK(column.scores()[column.order()[i]] == sorted[i]);
      CHECK(std::abs(std::ldexp(sorted[i], -column.shift()) - (begin + end) / 2.0) <= 0.25);
    }
  }
}

// Around our own scores, with radii that end on, before and past another one.
void check_counts(const Column& column) {
  const std::int32_t* first = column.sorted_scores();
  const std::int32_t* last = first + column.rows();
  std::vector<std::int32_t> centres;
  std::vector<std::int32_t> radii;
  std::vector<Row> expected;
  for (Row row = 0; row < std::min<Row>(column.rows(), 301); ++row) {
    const std::int32_t centre = column.scores()[row];
    const std::int32_t gap = std::abs(centre - column.scores()[(7 * row + 3) % column.rows()]);
    for (const std::int32_t radius : {gap - 1, gap, gap + 1, -1, 0, 1, (1 << 30) - 1}) {
      centres.push_back(centre);
      radii.push_back(radius);
      const auto inside = std::lower_bound(first, last, centre + radius) -
                          std::upper_bound(first, last, centre - radius);
      expected.push_back(radius > 0 ? static_cast<Row>(inside) : 0);
    }
  }
  std::vector<Row> counts(expected.size());
  column.count_within(centres.data(), radii.data(), counts.size(), counts.data());
  CHECK(counts == expected);
}

void check_column(const Values& values) {
  const Note note("rows", static_cast<long long>(values.size()));
  const Column first = column_of(values);
  check_order(first, values);
  if (first.missing() > 0 || values.empty()) return;
  check_scores(first);
  at_every_level([&] {
    const Column column = column_of(values);
    CHECK(copy_of(column.scores(), column.rows()) == copy_of(first.scores(), first.rows()));
    check_counts(column);
  });
}

void check_sizes(const std::function<Values(const Values&)>& shape) {
  for (const Row rows : {0, 1, 2, 3, 17, 48, 49, 257, 2049, 16385}) {
    check_column(shape(uniform(rows, rows)));
  }
  // Long enough to be sorted in buckets.
  const Values values = shape(uniform(262147, 0));
  const Column shared = column_of(values, Kind::continuous, 0, Context(3));
  check_order(shared, values);
  CHECK(copy_of(shared.order(), shared.rows()) ==
        copy_of(column_of(values).order(), shared.rows()));
}

// Replaces each draw with one of the choices.
Values choose(Values draws, const Values& choices) {
  for (double& draw : draws)
    draw = choices[static_cast<std::size_t>((draw + 1) / 2 * choices.size())];
  return draws;
}

TEST(distinct_values) {
  check_sizes([](const Values& x) { return x; });
  check_column(uniform(70001, 0));
}

TEST(sorted_and_reversed_values) {
  for (const double sign : {1, -1}) {
    check_sizes([&](Values x) {
      std::sort(x.begin(), x.end());
      return scaled(x, sign);
    });
  }
}

TEST(tied_values) {
  for (const double factor : {0, 1, 30, 5000}) {
    check_sizes([&](const Values& x) { return rounded(x, factor); });
  }
  check_sizes([](const Values& x) { return zeroed(x, x, 0.8); });
}

TEST(missing_values_come_last) {
  check_sizes([](const Values& x) { return choose(x, {kNaN, -kNaN}); });
  check_sizes([](const Values& x) { return choose(x, {kNaN, -kNaN, -1, 0, 1}); });
  check_sizes([](const Values& x) { return noisy(choose(x, {kNaN, -kNaN, 0, 0, 0}), 1, 1); });
}

TEST(negative_zero_ties_with_zero) {
  CHECK(column_of({0.0, -0.0, 0.0}).level_count() == 1);
  check_sizes([](const Values& x) { return choose(x, {0.0, -0.0, 1, -1}); });
}

TEST(denormals_and_the_largest_values) {
  const double tiny = Limits::denorm_min();
  check_sizes([&](const Values& x) {
    return choose(
        x, {0.0, -0.0, tiny, -tiny, 2 * tiny, Limits::min(), Limits::max(), Limits::lowest()});
  });
  for (const double scale : {1e-320, 1e-300, 1e300}) {
    check_sizes([&](const Values& x) { return scaled(x, scale); });
  }
}

TEST(values_that_differ_in_the_last_bits) {
  check_sizes([](const Values& x) { return noisy(Values(x.size(), 1.7e9), 1e-3, 1); });
  check_sizes([](const Values& x) { return noisy(choose(x, {-1e300, -1, 1, 1e-9, 3}), 1e-13, 1); });
}

TEST(scores_follow_from_the_ranks_and_the_seed) {
  for (const Values& x : {uniform(500, 0), rounded(uniform(500, 0), 20)}) {
    Values exponential = x;
    for (double& value : exponential) value = std::exp(value);
    const auto scores = [](const Column& c) { return copy_of(c.scores(), c.rows()); };
    CHECK(column_of(x).key() == column_of(exponential).key());
    CHECK(scores(column_of(x)) == scores(column_of(exponential)));
    CHECK(scores(column_of(x)) != scores(column_of(x, Kind::continuous, 1)));
  }
}

TEST(strides_of_either_sign) {
  const Values x = {5, 0, 3, 0, 4};
  check_order(Column(x.data(), 3, 2), {5, 3, 4});
  check_order(Column(&x.back(), 3, -2), {4, 3, 5});
  check_order(Column(x.data(), 3, 0), {5, 5, 5});
}

TEST(take_equals_a_new_column) {
  const Values x = uniform(400, 0);
  for (const Values& values : {x, rounded(x, 20), choose(x, {kNaN, 1, 2, 3})}) {
    Buffer<Row> rows(500);
    Values chosen(rows.size());
    for (Row i = 0; i < rows.size(); ++i) {
      rows[i] = (37 * i + 5) % 400;
      chosen[i] = values[rows[i]];
    }
    const Column taken = column_of(values).take(rows, Kind::continuous, Context());
    const Column made = column_of(chosen);
    check_order(taken, chosen);
    CHECK(taken.key() == made.key());
    if (made.missing() == 0) CHECK(copy_of(taken.scores(), 500) == copy_of(made.scores(), 500));
  }
}

TEST(few_full_levels_are_discrete) {
  const Values x = uniform(1000, 0);
  CHECK(column_of(rounded(x, 2), Kind::automatic).kind() == Kind::discrete);
  CHECK(column_of(rounded(x, 100), Kind::automatic).kind() == Kind::continuous);
  CHECK(column_of(rounded(x, 100), Kind::nominal).is_label());
}

}  // namespace
}  // namespace orbitmi::test
