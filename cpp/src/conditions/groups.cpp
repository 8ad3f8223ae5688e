#include "conditions/groups.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace orbitmi {
namespace {

// What begins at a position of the rows.
enum class Mark : std::uint8_t { nothing, group, tied_group };

struct Ruler {
  const float* value;
  double weight;
};

// The fits' trends and bends, and faintly the coordinates, for what the fits missed.
std::vector<Ruler> rulers_of(const Condition& condition, const Fits& x, const Fits& y) {
  constexpr std::size_t kMostCoordinates = 8;
  constexpr std::size_t kMostFitted = 16;
  constexpr double kMostSpread = 3;
  constexpr double kBendWeight = 0.5;
  constexpr double kCoordinateWeight = 0.15;
  if (condition.is_exact()) return {};
  if (condition.is_line()) return {{condition.coordinates[0].data(), 1}};
  std::vector<Ruler> rulers;
  // A fit that is nearly exact must not outweigh every other.
  const auto add = [&](const std::vector<Dense>& columns, double weight) {
    double largest = 0;
    for (const Dense& column : columns) largest = std::max(largest, column.mean_square());
    weight *= std::min(1.0, kMostSpread / std::sqrt(largest));
    for (const Dense& column : columns) rulers.push_back({column.data(), weight});
  };
  for (const Fits* fits : {&x, &y}) {
    for (const Fit* fit : *fits) {
      // A series' trend is mostly its past. Rows that are grouped by that have biased means.
      if (condition.timeline.empty()) add(fit->drifts, 1);
      add(fit->bends, kBendWeight);
    }
  }
  if (rulers.size() > kMostFitted) {
    const auto size = [&](const Ruler& ruler) {
      return ruler.weight * ruler.weight *
             dot(ruler.value, ruler.value, std::min<Row>(condition.rows, 4096));
    };
    std::ranges::stable_sort(rulers, std::greater(), size);
    rulers.resize(kMostFitted);
  }
  const std::size_t count = condition.all_crossed ? condition.moving : condition.coordinates.size();
  for (std::size_t i = 0; i < std::min(count, kMostCoordinates); ++i) {
    rulers.push_back({condition.coordinates[i].data(), kCoordinateWeight});
  }
  return rulers;
}

double variance_of(const float* value, const Row* rows, Row size, Row step = 1) {
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (Row i = 0; i < size; i += step, ++count) {
    const double gap = value[rows[i]] - value[rows[0]];
    sum += gap;
    squares += gap * gap;
  }
  return (squares - sum * sum / count) / std::max(count - 1, 1.0);
}

float steepness_of(const Fits& fits, const Row* rows, Row size) {
  float most = 0;
  for (const Fit* fit : fits) {
    for (Row i = 0; i < size && !fit->steepness.empty(); ++i) {
      most = std::max(most, fit->steepness[rows[i]]);
    }
  }
  return most;
}

// Halves the rows along their widest ruler until they are few. Equal values stay together.
class Splitter {
 public:
  Splitter(const Condition& condition, const Fits& x, const Fits& y, Row most, double drift,
           Row* rows, Mark* marks)
      : rulers_(rulers_of(condition, x, y)),
        is_sorted_(condition.is_line()),
        x_(x),
        y_(y),
        most_(most),
        drift_(drift),
        rows_(rows),
        marks_(marks),
        keys_(is_sorted_ || rulers_.empty() ? 0 : condition.rows) {}

  void split(Row begin, Row end, const Context& context) {
    const Row size = end - begin;
    const bool is_few = size <= most_ && !drifts(begin, size);
    if (size < 2 || (is_few && is_sorted_)) return mark(begin, end);
    const Ruler* ruler = widest(begin, size);
    if (ruler == nullptr) return void(marks_[begin] = Mark::tied_group);
    if (is_few) {
      std::sort(rows_ + begin, rows_ + end, [value = ruler->value](Row a, Row b) {
        return std::pair(value[a], a) < std::pair(value[b], b);
      });
      return void(marks_[begin] = Mark::group);
    }
    // Whole numbers of groups on both sides keep their size steady.
    const Row usual = (3 * most_ + 3) / 4;
    const Row parts = std::max<Row>((size + usual / 2) / usual, 2);
    const auto half = static_cast<Row>(std::uint64_t{size} * (parts / 2) / parts);
    const Row middle = cut(ruler->value, begin, begin + half, end);
    if (size < Context::kBlock) {
      split(begin, middle, context);
      return split(middle, end, context);
    }
    context.parallel_for(2, [&](std::size_t side) {
      context.check();
      side == 0 ? split(begin, middle, context) : split(middle, end, context);
    });
  }

 private:
  void mark(Row begin, Row end) {
    const bool tied =
        end - begin < 2 || rulers_[0].value[rows_[begin]] == rulers_[0].value[rows_[end - 1]];
    marks_[begin] = tied ? Mark::tied_group : Mark::group;
  }

  bool drifts(Row begin, Row size) const {
    if (std::isinf(drift_)) return false;
    const auto share = [&](const Fits& fits) {
      double variance = 0;
      for (const Fit* fit : fits) {
        for (const Dense& drift : fit->drifts)
          variance += variance_of(drift.data(), rows_ + begin, size);
      }
      return variance / (1 + variance);
    };
    return share(x_) * share(y_) > drift_ * drift_;
  }

  const Ruler* widest(Row begin, Row size) const {
    const Row* rows = rows_ + begin;
    if (is_sorted_)
      return rulers_[0].value[rows[0]] < rulers_[0].value[rows[size - 1]] ? rulers_.data()
                                                                          : nullptr;
    const Ruler* best = nullptr;
    for (const Row step : {size / 32 + 1, Row{1}}) {
      double most = 0;
      for (const Ruler& ruler : rulers_) {
        const double width =
            ruler.weight * ruler.weight * variance_of(ruler.value, rows, size, step);
        if (width > most) std::tie(best, most) = std::pair(&ruler, width);
      }
      if (best != nullptr) break;
    }
    return best;
  }

  // The place nearest to `middle` that divides lower values from higher ones.
  Row cut(const float* value, Row begin, Row middle, Row end) {
    Row low = middle;
    Row high = middle;
    if (is_sorted_) {
      const float at = value[rows_[middle]];
      while (low > begin && value[rows_[low - 1]] == at) --low;
      while (high < end && value[rows_[high]] == at) ++high;
    } else {
      std::tie(low, high) = gather_around(value, begin, middle, end);
    }
    return high == end || (low > begin && middle - low <= high - middle) ? low : high;
  }

  // Puts the rows with the value that belongs at `middle` between the lower and the higher ones,
  // and returns their range. Each part keeps its order.
  std::pair<Row, Row> gather_around(const float* value, Row begin, Row middle, Row end) {
    float* keys = keys_.data();
    for (Row i = begin; i < end; ++i) keys[i] = value[rows_[i]];
    std::nth_element(keys + begin, keys + middle, keys + end);
    const float at = keys[middle];
    const auto low = static_cast<Row>(middle - std::count(keys + begin, keys + middle, at));
    const auto high = static_cast<Row>(middle + std::count(keys + middle, keys + end, at));
    for (Row i = begin; i < end; ++i) keys[i] = std::bit_cast<float>(rows_[i]);
    Row next[3] = {begin, low, high};
    for (Row i = begin; i < end; ++i) {
      const auto row = std::bit_cast<Row>(keys[i]);
      rows_[next[(value[row] >= at ? 1 : 0) + (value[row] > at ? 1 : 0)]++] = row;
    }
    return {low, high};
  }

  std::vector<Ruler> rulers_;
  bool is_sorted_;
  const Fits& x_;
  const Fits& y_;
  Row most_;
  double drift_;
  Row* rows_;
  Mark* marks_;
  Buffer<float> keys_;
};

}  // namespace

bool is_determined(const Fits& fits) {
  return std::ranges::all_of(fits, [](const Fit* fit) { return fit->features.empty(); });
}

Groups::Groups(const Condition& condition, const Fits& x, const Fits& y, Row most,
               const Context& context, double drift)
    : rows(condition.rows) {
  std::copy_n(condition.arranged.data(), condition.rows, rows.data());
  Buffer<Mark> marks(condition.rows, Mark::nothing);
  Splitter splitter(condition, x, y, most, drift, rows.data(), marks.data());
  const std::vector<Row> strata = condition.strata.starts();
  const Context team = context.team_for(condition.is_line() ? 0 : condition.rows);
  team.serial_blocks(strata.size() - 1, [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) splitter.split(strata[i], strata[i + 1], team);
  });
  for (Row i = 0; i < condition.rows; ++i) {
    if (marks[i] == Mark::nothing) continue;
    starts.push_back(i);
    is_tied.push_back(marks[i] == Mark::tied_group);
  }
  starts.push_back(condition.rows);
  weight.assign(count(), 1);
  for (Row group = 0; group < count(); ++group) {
    const Row* members = &rows[starts[group]];
    const float of_x = is_tied[group] ? 0 : steepness_of(x, members, size(group));
    if (of_x == 0) continue;
    const float both = of_x * steepness_of(y, members, size(group));
    weight[group] = 1 / (1 + both * both);
  }
  are_fixed = (condition.is_exact() || condition.is_line()) && std::isinf(drift) &&
              std::ranges::all_of(weight, [](float of_group) { return of_group == 1; });
}

Partition Groups::partition(const Context& context) const {
  Buffer<Row> code(rows.size());
  for (Row group = 0; group < count(); ++group) {
    for (Row i = starts[group]; i < starts[group + 1]; ++i) {
      code[rows[i]] = weight[group] < 0.5 ? i : starts[group];
    }
  }
  return Partition::from_codes(std::move(code), rows.size(), context);
}

}  // namespace orbitmi
