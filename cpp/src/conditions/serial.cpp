#include "conditions/serial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// One value for each row looked at, in order.
using Signal = std::vector<float>;

// A year of monthly rows.
constexpr std::size_t kLags = 12;
// Sums of this many values make the next coarser signal, where faint and slow dependence shows.
constexpr std::size_t kCoarsening = 8;
constexpr std::size_t kLeastValues = 12;
// Of a variable with many columns, this many that pass the first look get a second.
constexpr std::size_t kMostColumns = 4;

struct Thresholds {
  double lag_one;   // for its z, on either side
  double all_lags;  // for the sum of their z squared
  double coarse;    // for the z of neighbouring sums, above 0 only
  // Whether products may vary in size along the rows, as residuals do in a sorted table.
  bool uneven;
};
constexpr Thresholds kFirstLook{3.0, 31, 3.0, false};
constexpr Thresholds kSecondLook{3.1, 34, 3.2, true};
constexpr Thresholds kSlowOnly{HUGE_VAL, HUGE_VAL, 3.2, true};

constexpr std::size_t kRuns = 32;
constexpr std::size_t kShortestRun = 128;

// Evenly spread runs of this length, or all the rows of a short table.
std::vector<Row> spread_runs(Row rows, std::size_t length) {
  std::vector<Row> chosen(std::min<std::size_t>(rows, kRuns * length));
  std::iota(chosen.begin(), chosen.end(), Row{0});
  for (std::size_t run = 0; chosen.size() < rows && run < kRuns; ++run) {
    const auto first = static_cast<Row>((rows - length) * run / (kRuns - 1));
    std::iota(&chosen[run * length], &chosen[run * length] + length, first);
  }
  return chosen;
}

// About one row in 16 of a long table. `order` may be null.
std::vector<Row> rows_to_look_at(Row rows, const Row* order) {
  std::vector<Row> chosen =
      spread_runs(rows, std::clamp<std::size_t>(rows / (16 * kRuns), kShortestRun, 8192));
  if (order != nullptr)
    std::ranges::transform(chosen, chosen.begin(), [&](Row i) { return order[i]; });
  return chosen;
}

// Mid-ranks in [0, 1]. Unordered labels get arbitrary values that do not depend on their coding.
Signal signal_of(const Column& column, const std::vector<Row>& rows, const Context& context) {
  Signal signal(rows.size());
  if (!column.is_label()) {
    const auto unit = static_cast<float>(std::ldexp(1.0 / column.rows(), -column.shift()));
    const std::int32_t* scores = column.scores();
    std::ranges::transform(rows, signal.begin(),
                           [=](Row row) { return unit * static_cast<float>(scores[row]); });
    return signal;
  }
  const Partition levels = column.levels(context);
  Signal of_level(levels.groups());
  double below = 0;
  for (Row level = 0; level < levels.groups(); below += levels.size(level++)) {
    const double arbitrary = Random(levels.member(level)).uniform();
    const double rank = (below + 0.5 * levels.size(level)) / column.rows();
    of_level[level] = static_cast<float>(column.kind() == Kind::nominal ? arbitrary : rank);
  }
  std::ranges::transform(rows, signal.begin(),
                         [&](Row row) { return of_level[levels.group_of(row)]; });
  return signal;
}

// How far each value lies from the middle, which shows a spread that comes in bursts.
Signal spread_of(Signal signal) {
  for (float& value : signal) value = std::abs(value - 0.5F);
  return signal;
}

// Separate running sums let the compiler use vectors without changing the result.
template <class Term>
double sum(std::size_t size, const Term& term) {
  constexpr std::size_t kLanes = 16;
  std::array<float, kLanes> lanes{};
  std::size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(i + lane);
  }
  double total = std::accumulate(lanes.begin(), lanes.end(), 0.0);
  for (; i < size; ++i) total += term(i);
  return total;
}

// Takes out the mean, and returns the variance.
double centre(Signal& signal) {
  const auto size = static_cast<double>(signal.size());
  const float* v = signal.data();
  const auto mean =
      static_cast<float>(sum(signal.size(), [=](std::size_t i) { return v[i]; }) / size);
  for (float& value : signal) value -= mean;
  return sum(signal.size(), [=](std::size_t i) { return v[i] * v[i]; }) / size;
}

// The autocovariance of a centred signal, in standard errors.
double lag_z(const Signal& signal, std::size_t lag, double variance, bool uneven) {
  const std::size_t pairs = signal.size() - lag;
  const auto product = [v = signal.data(), lag](std::size_t i) { return v[i] * v[i + lag]; };
  double squares = static_cast<double>(pairs) * variance * variance;
  if (uneven) {
    squares = std::max(squares, sum(pairs, [&](std::size_t i) { return product(i) * product(i); }));
  }
  return squares > 0 ? sum(pairs, product) / std::sqrt(squares) : 0;
}

// Residuals from `fitted` parameters correlate negatively by themselves, which is no finding.
bool is_serial(Signal signal, std::size_t fitted, const Thresholds& limit) {
  if (signal.size() < kLeastValues) return false;
  const double allowance = 1.5 * static_cast<double>(fitted) / std::sqrt(signal.size());
  const double variance = centre(signal);
  double squares = 0;
  for (std::size_t lag = 1; lag <= std::min(kLags, signal.size() / 2); ++lag) {
    double z = lag_z(signal, lag, variance, limit.uneven);
    if (z < 0) z = std::min(z + allowance, 0.0);
    squares += z * z;
    if (squares > limit.all_lags || (lag == 1 && std::abs(z) > limit.lag_one)) return true;
  }
  while (signal.size() >= kCoarsening * kLeastValues) {
    const std::size_t size = signal.size() / kCoarsening;
    for (std::size_t i = 0; i < size; ++i) {
      const float* first = &signal[i * kCoarsening];
      signal[i] = std::accumulate(first, first + kCoarsening, 0.0F);
    }
    signal.resize(size);
    if (lag_z(signal, 1, centre(signal), limit.uneven) > limit.coarse) return true;
  }
  return false;
}

bool first_look(Signal signal, std::size_t levels) {
  return (levels > 2 && is_serial(spread_of(signal), 1, kFirstLook)) ||
         is_serial(std::move(signal), 1, kFirstLook);
}

// A fit of one straight line in each bin. Without positions, of one mean.
struct Bins {
  std::vector<Row> bin;
  Signal position;

  // Leaves the residuals, and returns the number of parameters that it used.
  std::size_t remove_from(Signal& signal) const {
    struct Sums {
      double n = 0, u = 0, v = 0, uu = 0, uv = 0;
    };
    std::vector<Sums> sums(std::size_t{std::ranges::max(bin)} + 1);
    const auto at = [&](std::size_t i) -> double { return position.empty() ? 0 : position[i]; };
    for (std::size_t i = 0; i < signal.size(); ++i) {
      Sums& s = sums[bin[i]];
      s = {s.n + 1, s.u + at(i), s.v + signal[i], s.uu + at(i) * at(i), s.uv + at(i) * signal[i]};
    }
    std::size_t fitted = 0;
    for (Sums& s : sums) {
      if (s.n == 0) continue;
      const double spread = s.uu - s.u * s.u / s.n;
      const bool sloped = spread > 1e-12 * s.n;
      fitted += sloped ? 2 : 1;
      s.uv = sloped ? (s.uv - s.u * s.v / s.n) / spread : 0;
      s.v = (s.v - s.uv * s.u) / s.n;
    }
    for (std::size_t i = 0; i < signal.size(); ++i) {
      signal[i] -= static_cast<float>(sums[bin[i]].v + sums[bin[i]].uv * at(i));
    }
    return fitted;
  }
};

Bins levels_as_bins(const Column& column, const std::vector<Row>& rows, const Context& context) {
  const Partition levels = column.levels(context);
  Bins bins{rows, {}};
  for (Row& row : bins.bin) row = levels.group_of(row);
  return bins;
}

bool is_sorted_on(const Column& column, const std::vector<Row>& rows, const Context& context) {
  if (column.is_label()) {
    std::vector<Row> runs = levels_as_bins(column, rows, context).bin;
    runs.erase(std::ranges::unique(runs).begin(), runs.end());
    std::ranges::sort(runs);
    return std::ranges::adjacent_find(runs) == runs.end();
  }
  const auto value = [values = column.values()](Row row) { return values[row]; };
  return std::ranges::is_sorted(rows, std::less(), value) ||
         std::ranges::is_sorted(rows, std::greater(), value);
}

// Runs of rows that rise, or that fall, by pooling adjacent violators.
Bins monotone_runs(const Signal& signal) {
  const double middle = 0.5 * static_cast<double>(signal.size() - 1);
  double slope = 0;
  for (std::size_t i = 0; i < signal.size(); ++i)
    slope += (static_cast<double>(i) - middle) * signal[i];
  std::vector<std::pair<double, Row>> pools;  // sum and size
  for (const float value : signal) {
    std::pair<double, Row> pool(slope < 0 ? -value : value, 1);
    for (; !pools.empty() && pools.back().first * pool.second >= pool.first * pools.back().second;
         pools.pop_back()) {
      pool = {pool.first + pools.back().first, pool.second + pools.back().second};
    }
    pools.push_back(pool);
  }
  Bins runs;
  for (Row run = 0; run < pools.size(); ++run)
    runs.bin.insert(runs.bin.end(), pools[run].second, run);
  return runs;
}

// A few runs of rows, cut one after another where the mean changes most.
Bins level_runs(const Signal& signal) {
  constexpr Row kMostLevels = 5;
  std::vector<double> sums(signal.size() + 1, 0);
  std::inclusive_scan(signal.begin(), signal.end(), sums.begin() + 1, std::plus(), 0.0);
  const auto explained = [&](std::size_t begin, std::size_t end) {
    return (sums[end] - sums[begin]) * (sums[end] - sums[begin]) / static_cast<double>(end - begin);
  };
  std::vector<std::size_t> cuts{0, signal.size()};
  while (cuts.size() <= kMostLevels) {
    std::pair<double, std::size_t> best(-HUGE_VAL, 0);
    for (std::size_t run = 0; run + 1 < cuts.size(); ++run) {
      const double whole = explained(cuts[run], cuts[run + 1]);
      for (std::size_t cut = cuts[run] + 1; cut < cuts[run + 1]; ++cut) {
        best = std::max(best,
                        {explained(cuts[run], cut) + explained(cut, cuts[run + 1]) - whole, cut});
      }
    }
    cuts.insert(std::ranges::upper_bound(cuts, best.second), best.second);
  }
  Bins runs;
  for (Row run = 0; run < kMostLevels; ++run) runs.bin.resize(cuts[run + 1], run);
  return runs;
}

// Whether these runs explain all that the signal has to do with the order of the rows.
bool explains(const Bins& runs, Signal signal) {
  const double variance = centre(signal);
  const std::size_t fitted = runs.remove_from(signal);
  // So many runs would follow a wandering series too.
  if (fitted > signal.size() / 5) return false;
  const double left = centre(signal);
  if (left <= 1e-9 * variance) return true;
  // Rows that alternate, as two sexes may, add nothing to a slow pattern's chance findings.
  if (left > 0.95 * variance || lag_z(signal, 1, left, true) > 2.8 ||
      is_serial(signal, fitted, kSlowOnly))
    return false;
  // The spread may change from run to run, or smoothly, but not in bursts.
  constexpr std::size_t kPieces = 6;
  Bins pieces;
  for (std::size_t i = 0; i < signal.size(); ++i) {
    signal[i] = std::abs(signal[i]);
    pieces.bin.push_back(static_cast<Row>(i * kPieces / signal.size()));
    pieces.position.push_back(static_cast<float>(i));
  }
  const std::size_t more = runs.remove_from(signal);
  const std::size_t all = more + pieces.remove_from(signal);
  return !is_serial(std::move(signal), all, kSecondLook);
}

// Whether a column follows the order only as independent rows do once sorted by a related number
// or class: by a monotone trend, or by a few steps.
bool has_sorted_pattern(const Column& column, const Context& context) {
  // A short series fits either by chance. In a long one, any slight misfit would show.
  constexpr Row kLeastRows = 100;
  if (column.rows() < kLeastRows) return false;
  const Signal signal = signal_of(column, spread_runs(column.rows(), kShortestRun), context);
  if (column.is_label()) {
    // A label that is nested in the sort key has a few runs for each of its classes.
    constexpr std::ptrdiff_t kMostRuns = 12;
    Signal runs = signal;
    if (std::ranges::unique(runs).begin() - runs.begin() <= kMostRuns) return true;
  }
  return explains(monotone_runs(signal), signal) || explains(level_runs(signal), signal);
}

// The rows of a sample in their order, group by group.
class Look {
 public:
  Look(const Sample& sample, const Context& context) : context_(context) {
    if (sample.groups == nullptr) {
      rows_ = rows_to_look_at(sample.rows(), nullptr);
      return;
    }
    const Buffer<Row> order = sample.groups->levels(context).arrange(nullptr, context);
    rows_ = rows_to_look_at(sample.rows(), order.data());
    groups_ = levels_as_bins(*sample.groups, rows_, context);
  }

  bool both_follow(const Column& x, const Column& y) const {
    const bool x_sorted = is_sorted_on(x, rows_, context_);
    const bool y_sorted = is_sorted_on(y, rows_, context_);
    if (x_sorted && y_sorted) return false;  // one is a function of the other
    if (!follows_beyond(x, bins_of(y, y_sorted)) || !follows_beyond(y, bins_of(x, x_sorted)))
      return false;
    return !groups_.bin.empty() || !(x_sorted || has_sorted_pattern(x, context_)) ||
           !(y_sorted || has_sorted_pattern(y, context_));
  }

 private:
  // Any misfit along a sort key would pass for a series, so its bins are narrow. Others are wide,
  // or they would explain a slow column by chance.
  Bins bins_of(const Column& column, bool sorted) const {
    if (column.is_label()) return levels_as_bins(column, rows_, context_);
    const auto rows = static_cast<double>(rows_.size());
    const double wide = std::min(std::cbrt(rows + 0.5), column.level_count() / 8.0);
    const double narrow = std::min(std::sqrt(rows), rows / 25);
    const auto count = static_cast<Row>(std::max(sorted ? narrow : std::min(wide, narrow), 1.0));
    Bins bins{rows_, signal_of(column, rows_, context_)};
    std::ranges::transform(bins.position, bins.bin.begin(), [count](float position) {
      return static_cast<Row>(position * static_cast<float>(count));
    });
    return bins;
  }

  bool follows_beyond(const Column& column, const Bins& other) const {
    const Signal level = signal_of(column, rows_, context_);
    for (Signal signal : {level, spread_of(level)}) {
      const double variance = centre(signal);
      std::size_t fitted = groups_.bin.empty() ? 0 : groups_.remove_from(signal);
      fitted += other.remove_from(signal);
      if (!groups_.bin.empty()) groups_.remove_from(signal);
      // A smooth function of the other column leaves far less than even a random walk does.
      if (centre(signal) * std::sqrt(signal.size()) <= 0.02 * variance) return false;
      if (is_serial(std::move(signal), fitted, kSecondLook)) return true;
    }
    return false;
  }

  const Context& context_;
  std::vector<Row> rows_;
  Bins groups_;
};

// The columns that deserve a second look. The first cannot see the order within groups.
Columns suspects(const Columns& columns, bool grouped, const Context& context) {
  Columns found;
  for (const Column* column : columns) {
    if (found.size() == kMostColumns) break;
    if (column->level_count() > 1 && (grouped || follows_order(*column, context)))
      found.push_back(column);
  }
  return found;
}

}  // namespace

bool follows_order(const Column& column, const Context& context) {
  return column.memos().follows_order.get([&] {
    if (column.missing() > 0)
      return follows_order(*Sample({{&column}, {}, {}}, context).x[0], context);
    if (column.level_count() < 2) return false;
    return first_look(signal_of(column, rows_to_look_at(column.rows(), nullptr), context),
                      column.level_count());
  });
}

bool follows_order(std::span<const Row> sizes,
                   const std::function<void(std::span<Row>)>& to_levels) {
  const Row rows = std::accumulate(sizes.begin(), sizes.end(), Row{0});
  Signal of_level;
  double below = 0;
  for (const Row size : sizes) {
    of_level.push_back(static_cast<float>((below + 0.5 * size) / rows));
    below += size;
  }
  std::vector<Row> levels = rows_to_look_at(rows, nullptr);
  to_levels(levels);
  Signal signal(levels.size());
  std::ranges::transform(levels, signal.begin(), [&](Row level) { return of_level[level]; });
  return sizes.size() > 1 && first_look(std::move(signal), sizes.size());
}

bool is_sort_key(const Column& column, const Context& context) {
  return is_sorted_on(column, rows_to_look_at(column.rows(), nullptr), context);
}

bool is_series(const Sample& sample, RowOrder order, const Context& context) {
  if (order != RowOrder::automatic) return order == RowOrder::series;
  if (sample.rows() < kLeastValues) return false;
  const bool grouped = sample.groups != nullptr;
  // Many columns meet one target, whose answer then settles most pairs.
  const auto cleared = [](const Column* column) {
    const bool* follows = column->memos().follows_order.known();
    return follows != nullptr && !*follows;
  };
  if (!grouped && std::ranges::all_of(sample.x, cleared)) return false;
  const Columns ys = suspects(sample.y, grouped, context);
  const Columns xs = ys.empty() ? ys : suspects(sample.x, grouped, context);
  if (xs.empty()) return false;
  const Look look(sample, context);
  for (const Column* x : xs) {
    for (const Column* y : ys) {
      context.check();
      if (look.both_follow(*x, *y)) return true;
    }
  }
  return false;
}

bool is_series(const Variables& variables, RowOrder order, const Context& context) {
  return is_series(Sample(variables, context), order, context);
}

}  // namespace orbitmi
