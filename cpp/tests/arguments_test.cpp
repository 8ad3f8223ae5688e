// Arguments outside the contract throw, and those at its edge do not.
#include <cmath>
#include <stdexcept>

#include "check.hpp"
#include "samples.hpp"

#define CHECK_REFUSED(...) CHECK_THROWS(std::invalid_argument, __VA_ARGS__)

namespace orbitmi::test {
namespace {

Options with(Method method, int k = 5) {
  Options options;
  options.method = method;
  options.k = k;
  return options;
}

Shuffle two_draws() {
  Shuffle shuffle;
  shuffle.draws = 2;
  return shuffle;
}

TEST(bad_columns) {
  CHECK_REFUSED(column_of({1, HUGE_VAL}));
  CHECK_REFUSED(column_of({std::nan(""), -HUGE_VAL}));
  const double value = 0;
  CHECK_REFUSED(Column(&value, kMaxRows + 1, 0));
}

TEST(bad_variables) {
  const Column x = column_of(uniform(50, 0));
  const Column y = column_of(uniform(50, 1));
  const Column shorter = column_of(uniform(49, 2));
  const std::vector<Variables> cases = {
      {{}, {&y}, {}},         {{&x}, {}, {}},           {{nullptr}, {&y}, {}},
      {{&x}, {nullptr}, {}},  {{&x}, {&y}, {nullptr}},  {{&x, &shorter}, {&y}, {}},
      {{&x}, {&shorter}, {}}, {{&x}, {&y}, {&shorter}},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Note note("case", static_cast<long long>(i));
    const std::vector<Variables> jobs = {{{&x}, {&y}, {}}, cases[i]};
    CHECK_REFUSED(mutual_info(cases[i]));
    CHECK_REFUSED(mutual_info(jobs));
    CHECK_REFUSED(correlate(jobs));
    CHECK_REFUSED(part_estimates(cases[i], {}, 2, 0));
    if (cases[i].y.empty()) continue;
    CHECK_REFUSED(table_test(cases[i]));
    CHECK_REFUSED(null_draws(jobs, {}, two_draws()));
  }
  CHECK(correlate({{{&x, &y}, {&y}, {}}})[0].rank_df == 0);
  for (const Columns& columns : {Columns{}, Columns{nullptr}, Columns{&x, &shorter}}) {
    CHECK_REFUSED(entropy(columns));
    CHECK_REFUSED(local_strata({columns, {}, {}}));
  }
  const Column incomplete = column_of({1, 2, std::nan("")});
  CHECK_REFUSED(local_strata({{&incomplete}, {}, {}}));
}

TEST(bad_k) {
  const Column x = column_of(uniform(50, 0));
  const Column y = column_of(uniform(50, 1));
  const Variables pair{{&x}, {&y}, {}};
  const Tree<double> tree({{x.values(), x.order()}}, Partition(50), Context());
  for (const int k : {-1, 0, kMaxK + 1}) {
    const Note note("k", k);
    const Options options = with(Method::automatic, k);
    CHECK_REFUSED(mutual_info(pair, options));
    CHECK_REFUSED(null_draws({pair}, options, two_draws()));
    CHECK_REFUSED(part_estimates(pair, options, 2, 0));
    CHECK_REFUSED(entropy({&x}, k));
    CHECK_REFUSED(lnc_alpha(k, 2));
    CHECK_REFUSED(tree.kth_distance(k, nullptr, Context()));
    CHECK_REFUSED(tree.visit_neighbours(k, x.values(), [](Row, const Row*, int) {}, Context()));
  }
}

TEST(too_few_rows_give_nan) {
  for (const Row rows : {0, 2, 5}) {
    const Column x = column_of(uniform(rows, 0));
    const Column y = column_of(uniform(rows, 1));
    const Estimate estimate = mutual_info({{&x}, {&y}, {}});
    CHECK(std::isnan(estimate.value) && estimate.rows == rows);
  }
}

TEST(bad_trees) {
  const Column x = column_of(uniform(50, 0));
  const Axis<double> axis{x.values(), x.order()};
  CHECK_REFUSED(Tree<double>({}, Partition(50), Context()));
  CHECK_REFUSED(Tree<double>({axis}, Partition(0), Context()));
  CHECK_REFUSED(Tree<double>({axis}, Partition(kMaxRows + 1), Context()));
  CHECK_REFUSED(Tree<double>(std::vector(kMaxDims + 1, axis), Partition(50), Context()));
}

TEST(bad_lnc) {
  const Column x = column_of(uniform(50, 0));
  const Column y = column_of(uniform(50, 1));
  const Column label = column_of(rounded(uniform(50, 2), 1), Kind::nominal);
  CHECK_REFUSED(mutual_info({{&x}, {&y}, {}}, with(Method::lnc, 2)));
  CHECK_REFUSED(mutual_info({{&x}, {&label}, {}}, with(Method::lnc)));
  CHECK_REFUSED(mutual_info({{&x}, {&y}, {&label}}, with(Method::lnc)));
  CHECK_REFUSED(lnc_alpha(5, 1));
  CHECK_REFUSED(lnc_alpha(5, 5));
  CHECK_REFUSED(lnc_alpha(100, kMaxLncDims + 1));
}

TEST(entropy_of_a_point_mass) {
  const Values x = uniform(500, 0);
  const Column inflated = column_of(zeroed(x, x, 0));
  CHECK(find_point_mass(column_of(x)) == kNoRow);
  const Row row = find_point_mass(inflated);
  CHECK(row != kNoRow && inflated.values()[row] == 0);
  CHECK_REFUSED(entropy({&inflated}));
}

TEST(bad_shuffles) {
  const Column x = column_of(uniform(50, 0));
  const Column y = column_of(uniform(50, 1));
  const std::vector<Variables> jobs = {{{&x}, {&y}, {}}};
  Shuffle shuffle = two_draws();
  shuffle.block_size = 0;
  CHECK_REFUSED(null_draws(jobs, {}, shuffle));
  for (const int neighbours : {1, kMaxK + 1}) {
    shuffle = two_draws();
    shuffle.neighbours = neighbours;
    CHECK_REFUSED(null_draws(jobs, {}, shuffle));
  }
}

TEST(bad_bins) {
  const std::vector<std::int32_t> code = {0, 1, 2, -1};
  const Coded good{code.data(), 3};
  const Coded negative{code.data(), -1};
  const Coded huge{code.data(), 20'000};
  CHECK_REFUSED(hartemink({good, good}, 4, {2}));
  CHECK_REFUSED(hartemink({good, good}, 4, {2, 0}));
  CHECK_REFUSED(hartemink({good, negative}, 4, {2, 2}));
  CHECK_REFUSED(hartemink({huge, huge}, 4, {2, 2}));
}

TEST(bad_level) {
  const std::string before = simd_level();
  CHECK_REFUSED(set_simd_level("abacus"));
  CHECK(simd_level() == before);
  for (const std::string& level : simd_levels()) {
    set_simd_level(level);
    CHECK(simd_level() == level);
  }
}

}  // namespace
}  // namespace orbitmi::test
