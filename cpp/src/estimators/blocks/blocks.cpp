// Neighbours in many columns are far apart, so KSG falls short. Three estimates each fall short in
// other cases, and the largest stands: the Gaussian formula, a sum over fitted links, and KSG.
#include "estimators/blocks/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

#include "conditions/window.hpp"
#include "estimators/blocks/chain.hpp"
#include "estimators/blocks/residuals.hpp"
#include "estimators/contingency.hpp"
#include "estimators/copula.hpp"
#include "estimators/knn.hpp"
#include "orbitmi/tree.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace blocks {
namespace {

// KSG on more numbers than the first cannot beat a Gaussian formula that fits, and on more than the
// second it beats the links only where the rows clump.
constexpr std::size_t kAlwaysSearched = 6;
constexpr std::size_t kOftenSearched = 12;
// Past this many columns in a block, only the Gaussian formula is affordable.
constexpr std::size_t kMostModelled = 128;
// Links are fitted and measured on no more rows than this.
constexpr Row kMostFitted = 1 << 15;

std::size_t count_numbers(const Columns& columns) {
  return std::ranges::count_if(columns, [](const Column* column) { return !column->is_label(); });
}

Estimate by_neighbours(const Sample& sample, const Options& options, const Context& context) {
  Estimate result = estimate(sample, options, context);
  result.value -= sparse_label_bias(sample, options, context);
  return result;
}

// One row from each of `count` equal runs, so that they keep their order.
Buffer<Row> spread_rows(Row rows, Row count) {
  Buffer<Row> chosen(count);
  Random random(rows);
  for (std::size_t i = 0; i < count; ++i) {
    const auto first = static_cast<Row>(i * rows / count);
    chosen[i] = first + random.below(static_cast<Row>((i + 1) * rows / count) - first);
  }
  return chosen;
}

// How many independent rows would give correlations as steady. That shows in how much the products
// of an x and a y vary between groups, or between long runs of a series. One of the two first loses
// what the other explains, or a table that is merely sorted would seem to have few rows.
double worth_of(const Sample& sample, const Options& options, const Context& context) {
  constexpr std::size_t kRuns = 24;
  constexpr std::size_t kPairs = 12;
  const Row rows = sample.rows();
  if (sample.groups == nullptr && options.rows != RowOrder::series) return rows;
  const Frame frame{rows, static_cast<double>(rows), context};
  const Partition groups = sample.groups ? sample.groups->levels(context) : Partition(rows);
  const std::size_t units = sample.groups ? groups.groups() : kRuns;
  const auto inflation = [&](const Atom& a, const Atom& b) {
    Dense products =
        product(a.values, frame.deflated(b.values, frame.whiten(curves_of(a, 3), 1e-3)));
    products.standardize();
    std::vector<double> sums(units);
    for (Row row = 0; row < rows; ++row) {
      sums[sample.groups ? groups.group_of(row) : row * kRuns / rows] += products[row];
    }
    return std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / rows;
  };
  const std::size_t pairs = std::min(kPairs, sample.x.size() * sample.y.size());
  double forward = 0;
  double backward = 0;
  for (std::size_t i = 0; i < pairs; ++i) {
    const std::size_t j = (i + i / std::lcm(sample.x.size(), sample.y.size())) % sample.y.size();
    const Atom x{standard_scores(*sample.x[i % sample.x.size()], context)};
    const Atom y{standard_scores(*sample.y[j], context)};
    forward += inflation(x, y);
    backward += inflation(y, x);
  }
  const double mean = static_cast<double>(units) / static_cast<double>((units - 1) * pairs);
  return rows / std::max(std::min(forward, backward) * mean, 1.0);
}

// I(x; y) = H(y) - H(e) + I(x; e), where e is what a line in x leaves of y. The Gaussian formula
// takes y and e to have one shape. This is how much more y clumps than e does, on a few rows.
double clumping(const Features& variates, const Features& other, Row rows, const Frame& frame) {
  const Buffer<Row> chosen = spread_rows(frame.rows, std::min(rows, frame.rows));
  const Frame few{static_cast<Row>(chosen.size()), 0, frame.context};
  // Kozachenko and Leonenko's, but for a constant. Copies of a row count as very close.
  const auto entropy_of = [&](const Features& block) {
    constexpr double kClosest = 1e-5;
    Features part;
    for (const Dense& values : block) {
      Dense& taken = part.emplace_back(few.rows);
      std::ranges::transform(chosen, taken.data(), [&](Row row) { return values[row]; });
      taken.standardize();
    }
    std::deque<Column> columns;
    std::vector<Axis<double>> axes;
    for (const Dense& values : few.whiten(part, 1e-9)) {
      const Column& column = columns.emplace_back(column_of(values, frame.context));
      axes.push_back({column.values(), column.order()});
    }
    const auto dims = static_cast<double>(block.size());
    if (axes.size() < block.size()) return dims * std::log(kClosest);
    const Tree<double> tree(axes, Partition(few.rows), frame.context);
    double sum = 0;
    for (const double distance : tree.kth_distance(Options().k, nullptr, frame.context)) {
      sum += std::log(std::max(distance, kClosest));
    }
    return dims * sum / few.rows;
  };
  Features left = copy_of(variates);
  frame.deflate(left, other);
  return entropy_of(left) - entropy_of(variates);
}

// The Gaussian formula's terms that are not 0 for other data, taken on the side that clumps less.
class Departure {
 public:
  // Clumping within `noise` counts as none.
  Departure(const Side& x, const Side& y, const Canonical& pairs, Row rows, double noise,
            const Frame& frame)
      : cause_(&x), effect_(&y), frame_(frame) {
    Features other;
    for (std::size_t i = 0; i < pairs.significant(); ++i) {
      related_.push_back(pairs.x(i));
      other.push_back(pairs.y(i));
    }
    if (other.empty()) return;
    noise *= std::sqrt((2.0 + static_cast<double>(other.size())) / std::min(rows, frame.rows));
    clumps_ = clumping(other, related_, rows, frame);
    if (const double reverse = clumps_ > noise ? clumping(related_, other, rows, frame) : HUGE_VAL;
        reverse < clumps_) {
      clumps_ = reverse;
      std::swap(cause_, effect_);
      related_ = std::move(other);
    }
    if (clumps_ <= noise) clumps_ = 0;
  }

  double clumps() const { return clumps_; }

  // The part of I(x; e) that a scale shared by all columns gives, as in Student's t.
  double shared_scale(const Neighbours& neighbours) const {
    if (related_.empty()) return 0;
    Features left = copy_of(effect_->white);
    frame_.deflate(left, related_);
    const Column of_x = column_of(radius_of(cause_->white, frame_), frame_.context);
    const Column of_e = column_of(radius_of(frame_.whiten(left, 1e-5), frame_), frame_.context);
    return std::max(neighbours({&of_x}, {&of_e}), 0.0);
  }

 private:
  const Side* cause_;
  const Side* effect_;
  const Frame& frame_;
  Features related_;  // the cause's canonical variates
  double clumps_ = 0;
};

struct Modelled {
  double value;
  // Up to how many numbers plain KSG may yet do better.
  std::size_t searched = kAlwaysSearched;
  bool is_gaussian = true;
  bool is_saturated = false;
};

// The curves of the conditions that remain, white.
Features curves_held(const Columns& given, const Frame& frame) {
  Features curves;
  for (const Column* column : given) {
    if (column->is_label()) continue;
    std::ranges::move(
        curves_of({standard_scores(*column, frame.context)}, finest_degree(frame) / 2),
        std::back_inserter(curves));
  }
  return frame.whiten(curves, 1e-3);
}

std::optional<Modelled> model(const Sample& sample, const Options& options, bool with_links,
                              const Context& context) {
  const Frame frame{sample.rows(), worth_of(sample, options, context), context};
  const Features held = curves_held(sample.given, frame);
  const Side x(sample.x, held, frame);
  const Side y(sample.y, held, frame);
  const auto dims = static_cast<double>(x.white.size() + y.white.size() + held.size());
  if (frame.worth < 1.5 * dims + 10 || x.white.empty() || y.white.empty()) return std::nullopt;
  const Canonical pairs(x.white, y.white, frame);
  const double gaussian = pairs.information();
  // Few rows' worth hide from the model much that neighbours see.
  const std::size_t searched = frame.worth < frame.rows / 4.0 ? kOftenSearched : kAlwaysSearched;
  const bool saturated =
      pairs.size() > 0 && 1 - pairs.correlation(0) < 10 * least_unexplained(frame.rows);
  const Modelled plain{gaussian, searched, true, saturated};
  if (!with_links) return plain;

  std::vector<Seed> seeds = find_seeds(x, y, pairs, frame);
  const bool labelled =
      count_numbers(sample.x) + count_numbers(sample.y) < sample.x.size() + sample.y.size();
  const bool doubtful = !seeds.empty() || (labelled && pairs.significant() > 0);
  const Departure departure(x, y, pairs, doubtful ? 4000 : 1000, doubtful ? 0.5 : 1.8, frame);
  const double clumps = departure.clumps();
  if (!doubtful && clumps == 0) return plain;

  Options bare = options;
  bare.describe_null = false;
  const Neighbours neighbours = [&](const Columns& a, const Columns& b) {
    const Sample few({a, b, sample.given, sample.groups}, context);
    return by_neighbours(few.canonical(context), bare, context).value;
  };
  double best = sum_links(x, y, std::move(seeds), neighbours, frame);
  constexpr double kClumped = 0.25;
  if (clumps >= kClumped) return Modelled{best, kMaxDims, false, saturated};
  // Neighbours see only part of the clumping, so it counts twice.
  best = std::max(best, gaussian - 2 * clumps + departure.shared_scale(neighbours));
  return Modelled{best, kOftenSearched, false, saturated};
}

// With more rows than links are fitted on, the rest still steady the Gaussian part.
std::optional<Modelled> model(const Sample& sample, const Options& options,
                              const Context& context) {
  if (std::max(sample.x.size(), sample.y.size()) > kMostModelled) {
    const double value = copula(sample, false, context).value;
    const bool steady = sample.rows() > 2 * (sample.x.size() + sample.y.size());
    return steady && !std::isnan(value) ? std::optional(Modelled{value, 0, false}) : std::nullopt;
  }
  if (sample.rows() <= kMostFitted) return model(sample, options, true, context);
  const Sample part =
      sample.take(spread_rows(sample.rows(), kMostFitted), context).canonical(context);
  auto found = model(part, options, true, context);
  if (found && found->is_gaussian) return model(sample, options, false, context);
  if (found) found->searched = kAlwaysSearched;
  return found;
}

// The moments of a k-NN estimate on these rows, which no part of this one strays further than.
void widen_null(const Options& options, Estimate& result) {
  const double k = std::min(options.k, Options().k);
  const double deviation = std::sqrt(2.6 / (k - 0.5) / result.rows);
  result.null_sd = std::max(result.null_sd, deviation);
  result.null_skew = std::max(result.null_skew, std::sqrt(8 * k / result.rows));
}

Estimate of_blocks(const Sample& sample, const Options& options, const Context& context) {
  // Up to this many columns, KSG's bias shows in how it drifts with the number of rows.
  constexpr std::size_t kTrusted = 4;
  if (sample.x.empty() || sample.y.empty()) return {0, sample.rows()};
  const std::size_t columns = sample.x.size() + sample.y.size();
  const std::optional<Modelled> found =
      columns == 2 ? std::nullopt : model(sample, options, context);
  if (!found) {
    Estimate result = by_neighbours(sample, options, context);
    result.may_fall_short = columns > kTrusted;
    return result;
  }

  Estimate result{found->value, sample.rows()};
  result.window = window_for(sample, options, context);
  const std::size_t of_x = count_numbers(sample.x);
  const std::size_t of_y = count_numbers(sample.y);
  if (of_x + of_y + count_numbers(sample.given) <= found->searched) {
    result = by_neighbours(sample, options, context);
    // The steadier of the two stands unless the other leads by more than noise.
    const double lead = (std::max(of_x, of_y) > 1 ? 1.2 : -1.2) / std::sqrt(sample.rows());
    if (result.value < found->value + lead) result.value = found->value;
  }
  for (const Columns* block : {&sample.x, &sample.y}) {
    if (count_numbers(*block) > 0) continue;
    const Partition labels = Block(*block, sample.rows(), context).labels;
    result.value = std::min(result.value, shannon_entropy(labels));
  }
  result.may_fall_short = found->is_saturated || (!found->is_gaussian && columns > kTrusted);
  if (options.describe_null) widen_null(options, result);
  return result;
}

}  // namespace
}  // namespace blocks

bool has_many_columns(const Sample& sample, const Options& options, const Context& context) {
  using blocks::count_numbers;
  constexpr std::size_t kFewWithConditions = 4;
  constexpr Row kFilled = 10;
  if (options.method != Method::automatic || options.transform != Transform::rank ||
      sample.x.empty() || sample.y.empty()) {
    return false;
  }
  if (count_numbers(sample.given) > blocks::kFewConditions) return true;
  if (sample.x.size() + sample.y.size() <= (sample.given.empty() ? 2 : kFewWithConditions)) {
    return false;
  }
  if (std::max(count_numbers(sample.x), count_numbers(sample.y)) > 1) return true;
  // Labels need no model while their combinations are well filled.
  const Row rows = sample.rows();
  const Partition cells =
      Block(sample.x, rows, context).labels.cross(Block(sample.y, rows, context).labels, context);
  return cells.groups() > rows / kFilled;
}

Estimate many_columns(const Sample& sample, const Options& options, const Context& context) {
  if (sample.given.empty()) return blocks::of_blocks(sample, options, context);
  const blocks::Residuals residuals(sample, context);
  if (residuals.x.empty() || residuals.y.empty()) return {0, sample.rows()};
  return blocks::of_blocks(Sample(residuals, context).canonical(context), options, context);
}

}  // namespace orbitmi
