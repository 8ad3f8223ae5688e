#include "conditions/window.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/random.hpp"

namespace orbitmi {
namespace {

constexpr Row kPairs = 2048;
constexpr Row kWidest = 4000;
// No window is wider than one part in this many of the rows.
constexpr Row kLeastRows = 20;
// A handful of groups that differ can tell nothing about each other, so their own rows must serve.
constexpr Row kLeastGroups = 10;

// The chance that two rows are close in every column, if the columns were independent.
class Closeness {
 public:
  Closeness(const Sample& sample, int k, const Context& context) : rows_(sample.rows()) {
    for (const Columns* columns : {&sample.x, &sample.y, &sample.given}) {
      for (const Column* column : *columns) {
        if (column->is_label()) {
          labels_.push_back(column->levels(context));
        } else {
          numbers_.push_back(column);
        }
      }
    }
    if (sample.groups != nullptr) order_ = sample.groups->levels(context).arrange(nullptr, context);
    // A neighbourhood's half-width as a share of the ranks, unless too few pairs would be in it.
    const double volume = static_cast<double>(k) / rows_;
    reach_ = std::max(0.5 * std::pow(volume, 1.0 / static_cast<double>(numbers_.size())), 0.02);
  }

  double at_lag(Row lag) const {
    const Row pairs = std::min(rows_ - lag, kPairs);
    const std::uint64_t step = (std::uint64_t{rows_ - lag} << 32) / pairs;
    return share(pairs, [&](Row i) {
      const auto row = static_cast<Row>((i * step) >> 32);
      return order_.empty() ? std::pair(row, row + lag) : std::pair(order_[row], order_[row + lag]);
    });
  }

  double by_chance() const {
    return share(kPairs, [&](Row i) {
      Random random(i);
      const Row first = random.below(rows_);
      return std::pair(first, random.below(rows_));
    });
  }

 private:
  template <class Pair>
  double share(Row pairs, const Pair& pair) const {
    std::array<std::pair<Row, Row>, kPairs> chosen;
    for (Row i = 0; i < pairs; ++i) chosen[i] = pair(i);
    double product = 1;
    const auto include = [&](const auto& close) {
      Row count = 1;
      for (Row i = 0; i < pairs; ++i) {
        const auto [a, b] = chosen[i];
        count += close(a, b) ? 1 : 0;
      }
      product *= static_cast<double>(count) / pairs;
    };
    for (const Partition& levels : labels_) {
      include([&](Row a, Row b) { return levels.group_of(a) == levels.group_of(b); });
    }
    for (const Column* column : numbers_) {
      const auto reach = static_cast<std::int32_t>(std::ldexp(reach_ * rows_, column->shift()));
      const std::int32_t* scores = column->scores();
      include([=](Row a, Row b) { return std::abs(scores[a] - scores[b]) <= reach; });
    }
    return product;
  }

  Row rows_;
  Buffer<Row> order_;  // with groups, the rows group by group
  Columns numbers_;
  std::vector<Partition> labels_;
  double reach_ = 0;
};

// Rows that are close only because they are near in time swell a neighbourhood, and the estimate
// with it. The window ends at the lag from which they no longer matter. Closeness that lasts to the
// widest lag is a trend, which no window removes.
Row window_for_series(const Sample& sample, int k, const Context& context) {
  constexpr double kNegligible = 0.006;  // of a neighbourhood, from lags of this order
  const Closeness closeness(sample, k, context);
  const Row widest = std::min(sample.rows() / kLeastRows, kWidest);
  const double lasting = closeness.at_lag(widest + 1);
  const double neighbourhood = sample.rows() * closeness.by_chance();
  Row window = 0;
  for (Row lag = 1; lag <= widest; lag += (lag + 1) / 2) {
    context.check();
    const double close = closeness.at_lag(lag);
    if (close < 1.5 * lasting) break;
    if (2 * lag * (close - lasting) > kNegligible * neighbourhood) window = lag;
  }
  return window;
}

// Whether the table was sorted by this column, perhaps in a few pieces, and a window would take in
// most of the rows that share one of its values. Only they can show what that value tells.
bool hides_sort_key(Row window, const Column& column, const Context& context) {
  const Row levels = column.level_count();
  if (levels > column.rows() / 2 || column.rows() / levels > (column.is_label() ? 4 : 1) * window)
    return false;
  const Partition level = column.levels(context);
  Row changes = 0;
  Row up = 0;
  Row down = 0;
  for (Row row = 1; row < column.rows(); ++row) {
    const Row step = level.group_of(row) - level.group_of(row - 1);
    changes += step != 0 ? 1 : 0;
    up += step == 1 ? 1 : 0;
    down += step + 1 == 0 ? 1 : 0;
  }
  return changes < 1.5 * levels && (column.is_label() || std::max(up, down) > 0.75 * changes);
}

}  // namespace

bool has_numbers(const Variables& sample) {
  const auto is_number = [](const Column* column) { return !column->is_label(); };
  return std::ranges::any_of(sample.x, is_number) || std::ranges::any_of(sample.y, is_number) ||
         std::ranges::any_of(sample.given, is_number);
}

Row window_for(const Sample& sample, const Options& options, const Context& context) {
  if (options.window != kAutomaticWindow) return options.window;
  if (options.method != Method::automatic || !has_numbers(sample)) return 0;
  if (sample.groups != nullptr && sample.groups->level_count() >= kLeastGroups) return kWholeGroup;
  if (options.rows != RowOrder::series || sample.rows() < kLeastRows) return 0;
  const Row window = window_for_series(sample, options.k, context);
  const auto hides = [&](const Column* c) { return hides_sort_key(window, *c, context); };
  return std::ranges::any_of(sample.x, hides) || std::ranges::any_of(sample.y, hides) ? 0 : window;
}

}  // namespace orbitmi
