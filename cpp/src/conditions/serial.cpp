#include "conditions/serial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "conditions/signal.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// Of a variable with many columns, this many that pass the first look get a second.
constexpr std::size_t kMostColumns = 4;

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

bool first_look(Signal signal, std::size_t levels) {
  return (levels > 2 && is_serial(spread_of(signal), 1, kFirstLook)) ||
         is_serial(std::move(signal), 1, kFirstLook);
}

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

// Whether a column follows the order only as independent rows do once sorted by a related number
// or class: by a monotone trend, or by a few steps. The trend may start anew with each class of a
// `first_key`.
bool has_sorted_pattern(const Column& column, const Column* first_key, const Context& context) {
  // A short series fits either by chance. In a long one, any slight misfit would show.
  constexpr Row kLeastRows = 100;
  constexpr Row kMostRuns = 12;
  if (column.rows() < kLeastRows) return false;
  const std::vector<Row> rows = spread_runs(column.rows(), kShortestRun);
  const Signal signal = signal_of(column, rows, context);
  if (column.is_label()) {
    // A label that is nested in the sort key has a few runs for each of its classes.
    Signal runs = signal;
    if (std::ranges::unique(runs).begin() - runs.begin() <= kMostRuns) return true;
  }
  if (explains(monotone_runs(signal), signal) || explains(level_runs(signal), signal)) return true;
  return first_key != nullptr && first_key->is_label() && first_key->level_count() <= kMostRuns &&
         explains(monotone_runs(signal, levels_as_bins(*first_key, rows, context).bin), signal);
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
    if (!groups_.bin.empty()) return true;
    if (x_sorted || y_sorted)
      return !(x_sorted ? has_sorted_pattern(y, &x, context_)
                        : has_sorted_pattern(x, &y, context_));
    // y goes first, since many columns meet one target.
    const auto looks_sorted = [&](const Column& column) {
      return column.memos().looks_sorted.get(
          [&] { return has_sorted_pattern(column, nullptr, context_); });
    };
    return !looks_sorted(y) || !looks_sorted(x);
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
