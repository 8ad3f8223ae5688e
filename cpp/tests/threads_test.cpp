// Every entry point gives the same bits on any number of threads, and stops when interrupted.
#include <atomic>
#include <cmath>
#include <cstring>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "check.hpp"
#include "samples.hpp"

// Small inputs stay on one thread, which would make these tests pass for nothing. So, where the
// linker can wrap std::thread::join, they check that workers did run.
#if defined(__linux__) && defined(__GLIBCXX__)
#define ORBITMI_COUNTS_JOINS
static std::atomic<long> joins{0};
void real_join(std::thread* thread) __asm__("__real__ZNSt6thread4joinEv");
void counted_join(std::thread* thread) __asm__("__wrap__ZNSt6thread4joinEv");
void counted_join(std::thread* thread) {
  ++joins;
  real_join(thread);
}
#endif

namespace orbitmi::test {
namespace {

using Call = std::function<Values(const Context&)>;

// Enough to split even the cheapest passes over a column.
constexpr Row kManyRows = 70'001;
// Enough for a search to take four threads.
constexpr Row kRows = 17'001;
constexpr Row kFewRows = 2'501;

bool same_bits(const Values& a, const Values& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

Values on_four_threads(const Call& call) {
#ifdef ORBITMI_COUNTS_JOINS
  const long before = joins;
  Values result = call(Context(4));
  CHECK(joins > before);
  return result;
#else
  return call(Context(4));
#endif
}

// A context that has been told to stop.
Context stopped(int threads) {
  Context context(threads, [] { return true; });
  while (!throws<Interrupted>([&] { context.check(); })) std::this_thread::yield();
  return context;
}

void check_threads(const char* name, const Call& call) {
  const Note note("call", name);
  const Values expected = call(Context(1));
  CHECK(!expected.empty());
  CHECK(std::all_of(expected.begin(), expected.end(), [](double v) { return std::isfinite(v); }));
  CHECK_THROWS(Interrupted, call(stopped(1)));
  CHECK_THROWS(Interrupted, call(stopped(4)));
  CHECK(same_bits(on_four_threads(call), expected));
}

template <class T>
void append(Values& all, const T* values, std::size_t size) {
  all.insert(all.end(), values, values + size);
}

Values numbers(const std::vector<Estimate>& estimates) {
  Values all;
  for (const Estimate& e : estimates) {
    all.insert(all.end(),
               {e.value, 1.0 * e.rows, e.null_sd, e.null_skew, e.null_is_rough ? 1.0 : 0.0});
  }
  return all;
}

Values numbers(const Partition& partition) {
  Values all(partition.rows());
  for (Row row = 0; row < partition.rows(); ++row) all[row] = partition.group_of(row);
  return all;
}

Values with_gaps(Values values) {
  for (std::size_t i = 0; i < values.size(); i += 50) values[i] = std::nan("");
  return values;
}

// Columns that all depend on one another.
struct Table {
  explicit Table(Row rows)
      : source(uniform(rows, 0)),
        x(column_of(noisy(source, 0.5, 1))),
        y(column_of(noisy(source, 0.5, 2))),
        z(column_of(noisy(source, 0.5, 3))),
        tied(column_of(rounded(noisy(source, 0.5, 4), 50))),
        inflated(column_of(zeroed(source, noisy(source, 1, 5), 0.3))),
        gappy(column_of(with_gaps(noisy(source, 0.5, 6)))),
        label(column_of(rounded(noisy(source, 1, 7), 1), Kind::nominal)),
        level(column_of(rounded(noisy(source, 1, 8), 2), Kind::discrete)) {}

  std::vector<Variables> against_y() const {
    std::vector<Variables> jobs;
    for (const Column* column : {&x, &z, &tied, &inflated, &gappy, &level}) {
      jobs.push_back({{column}, {&y}, {}});
    }
    jobs.push_back({{&x}, {&y}, {&z}});
    return jobs;
  }

  Values source;
  Column x, y, z, tied, inflated, gappy, label, level;
};

const Table& table_of_many_rows() {
  static const Table table(kManyRows);
  return table;
}

Call estimate_of(const Variables& variables, Method method = Method::automatic,
                 Transform transform = Transform::rank) {
  Options options;
  options.method = method;
  options.transform = transform;
  options.alpha = 0.3;
  options.describe_null = true;
  return [=](const Context& c) { return numbers({mutual_info(variables, options, c)}); };
}

TEST(columns) {
  const Values x = uniform(kManyRows, 0);
  Buffer<Row> reversed(kManyRows);
  for (Row row = 0; row < kManyRows; ++row) reversed[row] = kManyRows - 1 - row;
  for (const Values& values : {x, rounded(x, 500)}) {
    check_threads("Column", [&](const Context& c) {
      const Column column = column_of(values, Kind::continuous, 0, c);
      Values all = numbers(column.levels(c));
      append(all, column.order(), kManyRows);
      append(all, column.scores(), kManyRows);
      append(all, column.take(reversed, Kind::continuous, c).scores(), kManyRows);
      return all;
    });
  }
}

template <class T>
void check_tree_threads(const std::vector<Axis<T>>& axes, const Partition& strata) {
  check_threads("Tree", [&](const Context& c) {
    const Tree<T> tree(axes, strata, c);
    const Buffer<T> distance = tree.kth_distance(3, nullptr, c);
    Values all(strata.rows(), 0);
    const auto visit = [&](Row row, const Row* found, int count) {
      for (int i = 0; i < count; ++i) all[row] = all[row] * strata.rows() + found[i];
    };
    tree.visit_neighbours(3, distance.data(), visit, c);
    append(all, distance.data(), distance.size());
    append(all, tree.count_within({distance.data()}, c).data(), distance.size());
    append(all, numbers(tree.leaves(2, c)).data(), distance.size());
    return all;
  });
}

TEST(trees) {
  const Table t(2 * kRows);
  check_tree_threads<double>({{t.x.values(), t.x.order()}, {t.tied.values(), t.tied.order()}},
                             Partition(t.x.rows()));
  check_tree_threads<std::int32_t>({{t.x.scores(), t.x.order()}, {t.y.scores(), t.y.order()}},
                                   random_strata(t.x.rows(), 3, 1));
}

TEST(pairs) {
  const Table& t = table_of_many_rows();
  check_threads("untied", estimate_of({{&t.x}, {&t.y}, {}}));
  check_threads("tied", estimate_of({{&t.tied}, {&t.inflated}, {}}));
  check_threads("missing", estimate_of({{&t.gappy}, {&t.y}, {}}));
  check_threads("label", estimate_of({{&t.x}, {&t.label}, {}}));
  check_threads("entropy", [&](const Context& c) { return Values{entropy({&t.tied}, 5, c)}; });
}

TEST(estimators) {
  const Table t(kRows);
  const Variables pair{{&t.tied}, {&t.y}, {}};
  check_threads("condition", estimate_of({{&t.x}, {&t.y}, {&t.z}}));
  check_threads("mixed", estimate_of({{&t.x, &t.label}, {&t.tied}, {&t.level}}));
  check_threads("ksg2", estimate_of(pair, Method::ksg2));
  check_threads("raw", estimate_of(pair, Method::ksg1, Transform::none));
  check_threads("standardized", estimate_of(pair, Method::ksg1, Transform::standardize));
  check_threads("lnc", estimate_of(pair, Method::lnc, Transform::none));
  check_threads("entropy",
                [&](const Context& c) { return Values{entropy({&t.x, &t.tied, &t.label}, 5, c)}; });
}

TEST(every_level_gives_the_same_bits) {
  const Table t(kFewRows);
  for (const Call& call : {estimate_of({{&t.x}, {&t.tied}, {}}),
                           estimate_of({{&t.x}, {&t.inflated}, {&t.z, &t.label}}),
                           estimate_of({{&t.tied}, {&t.y}, {}}, Method::lnc, Transform::none)}) {
    const Values expected = call(Context(1));
    at_every_level([&] { CHECK(same_bits(call(Context(4)), expected)); });
  }
}

TEST(batches) {
  const Table t(kFewRows);
  const std::vector<Variables> jobs = t.against_y();
  check_threads("mutual_info", [&](const Context& c) { return numbers(mutual_info(jobs, {}, c)); });
  const std::vector<Estimate> batch = mutual_info(jobs, {}, Context(4));
  for (std::size_t i = 0; i < jobs.size(); ++i) CHECK(batch[i].value == mutual_info(jobs[i]).value);

  const std::vector<Variables> tables(8, {{&t.label}, {&t.level}, {&t.tied}});
  for (const Method method : {Method::plugin, Method::chi2}) {
    check_threads("tables",
                  [&](const Context& c) { return numbers(mutual_info(tables, {method}, c)); });
  }
  std::vector<Variables> pairs = jobs;
  pairs.back().given = {&t.label};
  check_threads("correlate", [&](const Context& c) {
    Values all;
    for (const Correlation& r : correlate(pairs, c)) {
      all.insert(all.end(), {r.pearson, r.clipped_pearson, r.spearman, r.rank_statistic, r.rank_df,
                             r.rank_skew});
    }
    return all;
  });
}

TEST(residual_tests) {
  const auto check_scores = [](const std::vector<Variables>& jobs, bool series) {
    check_threads("scores", [&](const Context& c) {
      Values all;
      for (const ResidualScore& score : ResidualTest().scores(jobs, series, c)) {
        all.insert(all.end(), {score.pvalue, score.linear_pvalue, score.doubt});
      }
      return all;
    });
  };
  const Table t(kRows);
  check_scores({{{&t.x}, {&t.y}, {&t.z, &t.level}}}, false);

  const Table few(kFewRows);
  Variables grouped{{&few.x}, {&few.tied}, {}};
  grouped.groups = &few.label;
  check_scores({grouped, {{&few.level}, {&few.gappy}, {&few.x}}}, true);
}

TEST(permutations) {
  const Table t(kFewRows);
  Shuffle shuffle;
  shuffle.draws = 4;
  const std::vector<Variables> jobs = {
      {{&t.x}, {&t.y}, {}}, {{&t.x}, {&t.y}, {&t.z}}, {{&t.tied}, {&t.y}, {&t.label}}};
  check_threads("by job", [&](const Context& c) { return null_draws(jobs, {}, shuffle, c); });
  const Call by_draw = [&](const Context& c) { return null_draws({jobs[1]}, {}, shuffle, c); };
  check_threads("by draw", by_draw);
  shuffle.scheme = Scheme::blocks;
  shuffle.block_size = 10;
  check_threads("in blocks", by_draw);
  shuffle.scheme = Scheme::shift;
  check_threads("shifted", by_draw);

  const Table large(kRows);
  check_threads("part_estimates", [&](const Context& c) {
    return part_estimates({{&large.x}, {&large.gappy}, {}}, {}, 4, 1, c);
  });
}

TEST(tables_and_strata) {
  const Table& t = table_of_many_rows();
  check_threads("table_test", [&](const Context& c) {
    const TableTest r = table_test({{&t.label}, {&t.level}, {&t.gappy}}, c);
    return Values{
        r.chi2, r.g2,         r.chi2_mean, r.g2_mean, r.unbiased_chi2, r.unbiased_variance,
        r.df,   r.thin_share, 1.0 * r.rows};
  });
  check_threads("local_strata", [&](const Context& c) {
    return numbers(local_strata({{&t.y}, {&t.level}, {&t.x, &t.z, &t.label}}, c));
  });
}

TEST(bins) {
  const Table& t = table_of_many_rows();
  const Values cuts = {-0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.9};
  std::vector<Buffer<std::int32_t>> codes;
  std::vector<Coded> coded;
  for (const Column* column : {&t.x, &t.y, &t.z, &t.inflated, &t.gappy}) {
    std::int32_t* code = codes.emplace_back(kManyRows).data();
    assign_bins(column->values(), kManyRows, cuts, code);
    coded.push_back({code, 8});
  }
  check_threads("hartemink", [&](const Context& c) {
    Values all;
    for (const auto& kept : hartemink(coded, kManyRows, std::vector<int>(coded.size(), 3), c)) {
      append(all, kept.data(), kept.size());
    }
    return all;
  });
}

// The first result is remembered, so one process cannot compare thread counts.
TEST(an_interrupted_lnc_alpha_is_not_remembered) {
  CHECK_THROWS(Interrupted, lnc_alpha(5, 2, stopped(4)));
  const Values alpha = on_four_threads([](const Context& c) { return Values{lnc_alpha(5, 2, c)}; });
  CHECK(alpha[0] > 0 && alpha[0] < 1 && alpha[0] == lnc_alpha(5, 2));
}

TEST(callers_may_share_columns) {
  const Table t(kFewRows);
  const auto call = [&] { return numbers(mutual_info(t.against_y(), {}, Context(2))); };
  std::vector<Values> results(3);
  std::vector<std::thread> callers;
  callers.reserve(results.size());
  for (Values& result : results) callers.emplace_back([&call, out = &result] { *out = call(); });
  for (std::thread& caller : callers) caller.join();
  for (const Values& result : results) CHECK(same_bits(result, call()));
}

TEST(a_running_call_is_interrupted_from_the_calling_thread) {
  const Table t(kFewRows);
  Shuffle endless;
  endless.draws = 1'000'000;
  for (const int threads : {1, 4}) {
    std::atomic<int> polls{0};
    std::atomic<bool> elsewhere{false};
    const Context context(threads, [&, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() != caller) elsewhere = true;
      return ++polls == 3;
    });
    CHECK_THROWS(Interrupted, null_draws({{{&t.x}, {&t.y}, {&t.z}}}, {}, endless, context));
    CHECK(polls == 3 && !elsewhere);
  }
}

TEST(each_task_runs_once) {
  for (const int threads : {-1, 1, 3, 64}) {
    for (const std::size_t count : {0, 1, 2, 7, 1000}) {
      std::vector<int> runs(count, 0);
      const Context context(threads);
      context.parallel_for(count, [&](std::size_t i) { ++runs[i]; });
      for (const Row rows : {10, 1'000'000}) {
        context.for_each_job(count, rows, [&](std::size_t i, const Context&) { ++runs[i]; });
      }
      CHECK(runs == std::vector<int>(count, 3));
    }
  }
}

TEST(an_idle_thread_helps_with_an_inner_loop) {
  const Context team = Context(2).team_for(1'000'000);
  std::atomic<int> arrived{0};
  team.parallel_for(2, [&](std::size_t outer) {
    if (outer == 0) return;
    // Ends only if both threads are in it at once.
    team.parallel_for(2, [&](std::size_t) {
      for (++arrived; arrived < 2;) std::this_thread::yield();
    });
  });
  CHECK(arrived == 2);
}

TEST(nested_loops_share_one_teams_threads) {
  const Context team = Context(3).team_for(1'000'000);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  int leaves = 0;
  const std::function<void(int)> descend = [&](int depth) {
    if (depth > 0) return team.parallel_for(3, [&](std::size_t) { descend(depth - 1); });
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    if (++leaves == 1000) throw std::range_error("from a leaf");
  };
  descend(6);
  CHECK(leaves == 729);
  CHECK_THROWS(std::range_error, descend(6));
  CHECK(threads.size() <= 3);
}

TEST(a_workers_exception_reaches_the_caller) {
  std::atomic<bool> thrown{false};
  const auto task = [&, caller = std::this_thread::get_id()](std::size_t) {
    if (std::this_thread::get_id() != caller) {
      thrown = true;
      throw std::range_error("from a worker");
    }
    while (!thrown) std::this_thread::yield();
  };
  CHECK_THROWS(std::range_error, Context(4).parallel_for(100, task));
}

}  // namespace
}  // namespace orbitmi::test
