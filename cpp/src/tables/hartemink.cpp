// After one pass over the rows for each pair of columns, merging works on the tables alone.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "estimators/terms.hpp"
#include "tables/bin_tables.hpp"

namespace orbitmi {
namespace {

using Pair = std::pair<std::size_t, std::size_t>;

// One table for each pair of columns.
std::vector<std::vector<Row>> tabulate_pairs(const std::vector<Levels>& columns,
                                             const std::vector<Pair>& pairs,
                                             const Context& context) {
  // Neighbouring pairs share columns, so a short run of rows serves them all from the cache.
  constexpr std::size_t kMostPairs = 64;
  constexpr std::size_t kRun = 4096;
  std::vector<std::vector<Row>> tables(pairs.size());
  const std::size_t rows = columns.empty() ? 0 : columns[0].code.size();
  const Context team = context.sized_for(pairs.size() * rows / 16);
  const std::size_t tasks = team.threads() * (pairs.size() / kMostPairs / team.threads() + 1);
  team.parallel_for(tasks, [&](std::size_t task) {
    const std::size_t first = pairs.size() * task / tasks;
    const std::size_t last = pairs.size() * (task + 1) / tasks;
    for (std::size_t i = first; i < last; ++i) {
      tables[i].resize(columns[pairs[i].first].count * columns[pairs[i].second].count);
    }
    for (std::size_t begin = 0; begin < rows; begin += kRun) {
      context.check();
      for (std::size_t i = first; i < last; ++i) {
        add_rows(columns[pairs[i].first], columns[pairs[i].second], begin,
                 std::min(begin + kRun, rows), tables[i].data());
      }
    }
  });
  return tables;
}

// One column's view of its table with another. Missing rows and columns are never visited.
struct Side {
  Row* counts;
  std::size_t own_stride;
  std::size_t other_stride;
  std::size_t other;

  Row& at(int own, int theirs) const { return counts[own * own_stride + theirs * other_stride]; }
};

class Merger {
 public:
  Merger(const std::vector<Coded>& columns, Row rows, const std::vector<int>& bins,
         const Context& context)
      : live_(columns.size()), sides_(columns.size()) {
    std::vector<Pair> pairs;
    std::size_t cells = 0;
    for (std::size_t a = 0; a < columns.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (columns[a].levels <= bins[a] && columns[b].levels <= bins[b]) continue;
        cells += (columns[a].levels + std::size_t{1}) * (columns[b].levels + std::size_t{1});
        if (cells > kMaxTableCells) throw std::invalid_argument("the tables have too many cells");
        pairs.emplace_back(a, b);
      }
    }
    std::vector<Levels> levels;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      context.check();
      levels.emplace_back(columns[i], rows);
      live_[i].resize(columns[i].levels);
      std::iota(live_[i].begin(), live_[i].end(), 0);
    }
    tables_ = tabulate_pairs(levels, pairs, context);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto [a, b] = pairs[i];
      sides_[a].push_back({tables_[i].data(), levels[b].count, 1, b});
      sides_[b].push_back({tables_[i].data(), 1, levels[b].count, a});
    }
  }

  // The first original bin of each of a column's present bins.
  const std::vector<int>& bins(std::size_t column) const { return live_[column]; }

  void merge_best(std::size_t column) {
    std::vector<int>& live = live_[column];
    std::vector<double> loss(live.size() - 1, 0);
    for (const Side& side : sides_[column]) add_losses(side, live, loss);
    std::size_t best = 0;
    for (std::size_t i = 1; i < loss.size(); ++i) {
      if (loss[i] < loss[best] - 1e-13) best = i;  // the first wins a tie, whatever the rounding
    }
    for (const Side& side : sides_[column]) {
      for (const int theirs : live_[side.other])
        side.at(live[best], theirs) += side.at(live[best + 1], theirs);
    }
    live.erase(live.begin() + static_cast<std::ptrdiff_t>(best) + 1);
  }

 private:
  // The information that one table loses if each bin is merged with the next.
  void add_losses(const Side& side, const std::vector<int>& live, std::vector<double>& loss) {
    const NLogN n_log_n;
    const auto gain = [n_log_n](Row a, Row b) { return n_log_n(a + b) - n_log_n(a) - n_log_n(b); };
    const std::vector<int>& others = live_[side.other];
    totals_.assign(live.size(), 0);
    for (std::size_t i = 0; i < live.size(); ++i) {
      for (const int theirs : others) totals_[i] += side.at(live[i], theirs);
    }
    const double rows = std::accumulate(totals_.begin(), totals_.end(), 0.0);
    for (std::size_t i = 0; i < loss.size() && rows > 0; ++i) {
      double lost = gain(totals_[i], totals_[i + 1]);
      for (const int theirs : others)
        lost -= gain(side.at(live[i], theirs), side.at(live[i + 1], theirs));
      loss[i] += lost / rows;
    }
  }

  std::vector<std::vector<int>> live_;
  std::vector<std::vector<Row>> tables_;
  std::vector<std::vector<Side>> sides_;
  std::vector<Row> totals_;
};

}  // namespace

std::vector<std::vector<int>> hartemink(const std::vector<Coded>& columns, Row rows,
                                        const std::vector<int>& bins, const Context& context) {
  if (bins.size() != columns.size() ||
      std::any_of(bins.begin(), bins.end(), [](int b) { return b < 1; })) {
    throw std::invalid_argument("each column needs a positive number of bins");
  }
  Merger merger(columns, rows, bins, context);
  for (bool merged = true; std::exchange(merged, false);) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (merger.bins(column).size() <= static_cast<std::size_t>(bins[column])) continue;
      context.check();
      merger.merge_best(column);
      merged = true;
    }
  }
  std::vector<std::vector<int>> cuts(columns.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::vector<int>& live = merger.bins(column);
    for (std::size_t i = 1; i < live.size(); ++i) cuts[column].push_back(live[i] - 1);
  }
  return cuts;
}

void assign_bins(const double* values, std::size_t rows, const std::vector<double>& cuts,
                 std::int32_t* code) {
  // Binary searches in step, so that each one's loads overlap the others'.
  constexpr std::size_t kLanes = 8;
  const double* first = cuts.data();
  for (std::size_t begin = 0; begin < rows; begin += kLanes) {
    const std::size_t lanes = std::min(kLanes, rows - begin);
    std::array<double, kLanes> value{};
    for (std::size_t i = 0; i < kLanes; ++i) value[i] = values[begin + std::min(i, lanes - 1)];
    std::array<std::size_t, kLanes> below{};
    for (std::size_t size = cuts.size() + 1; size > 1; size -= size / 2) {
      for (std::size_t i = 0; i < kLanes; ++i) {
        below[i] +=
            (size / 2) & -static_cast<std::size_t>(first[below[i] + size / 2 - 1] < value[i]);
      }
    }
    for (std::size_t i = 0; i < lanes; ++i) {
      code[begin + i] = std::isnan(value[i]) ? -1 : static_cast<std::int32_t>(below[i]);
    }
  }
}

}  // namespace orbitmi
