#include "conditions/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "conditions/learn.hpp"

namespace orbitmi {
namespace {

constexpr Row kMostLevels = 8;
constexpr std::size_t kMostDrifts = 3;
constexpr std::size_t kMostBends = 4;

// The rows in patches whose design stays in the cache, and those in shares for the threads.
class Patches {
 public:
  Patches(const Basis& basis, const DenseView& inputs, const Condition& condition)
      : basis_(basis), inputs_(inputs), condition_(condition) {}

  std::size_t shares() const { return std::clamp<std::size_t>(count() / 8, 1, 16); }

  // Calls body(share, design, first row, rows).
  template <class Body>
  void for_each(const Context& context, const Body& body) const {
    const std::size_t work = condition_.rows * (inputs_.size() + basis_.terms.size()) / 32;
    context.sized_for(work).parallel_for(shares(), [&](std::size_t share) {
      const std::size_t last = count() * (share + 1) / shares();
      for (std::size_t patch = count() * share / shares(); patch < last; ++patch) {
        context.check();
        const auto first = static_cast<Row>(patch * kRows);
        const Row rows = std::min(kRows, condition_.rows - first);
        DenseView inputs = inputs_;
        for (const float*& input : inputs) input += first;
        body(share, Design(basis_, std::move(inputs), condition_.coordinates.size(), rows), first,
             rows);
      }
    });
  }

 private:
  static constexpr Row kRows = 2048;
  std::size_t count() const { return (condition_.rows + kRows - 1) / kRows; }

  const Basis& basis_;
  const DenseView& inputs_;
  const Condition& condition_;
};

std::vector<double> solve(const Patches& patches, const Dense& response, std::size_t width,
                          const Context& context) {
  std::vector<Matrix> sums(patches.shares(), Matrix(width + 1, width + 1));
  patches.for_each(context, [&](std::size_t share, const Design& design, Row first, Row rows) {
    DenseView columns = design.columns();
    columns.push_back(response.data() + first);
    sums[share].add(cross(columns, columns, rows, context));
  });
  for (std::size_t share = 1; share < sums.size(); ++share) sums[0].add(sums[share]);
  Matrix gram(width, width);
  for (std::size_t i = 0; i < width; ++i) std::copy_n(sums[0][i], width, gram[i]);
  return Cholesky(std::move(gram), kCollinear).solve(sums[0][width]);
}

// Powers of the column once it is bent into (-1, 1), where no outlier can carry a sum.
std::vector<Dense> bounded_powers(const Dense& column, Row count) {
  const Row rows = column.rows();
  Dense sizes(rows);
  for (Row row = 0; row < rows; ++row) sizes[row] = std::abs(column[row]);
  const double knee = 2.4 * sizes.mean();  // about two standard deviations
  const auto square = static_cast<float>(knee * knee);
  std::vector<Dense> powers;
  Dense& first = powers.emplace_back(std::move(sizes));
  for (Row row = 0; row < rows; ++row) {
    first[row] = column[row] / std::sqrt(square + column[row] * column[row]);
  }
  while (powers.size() < count) {
    Dense next = powers.back().copy();
    for (Row row = 0; row < rows; ++row) next[row] *= powers[0][row];
    powers.push_back(std::move(next));
  }
  for (Dense& power : powers) power.standardize();
  return powers;
}

}  // namespace

// The response has variance 1.
Explained::Explained(Dense response, const Condition& condition, const Context& context)
    : trend(response.copy()), residual(std::move(response)) {
  const Row rows = condition.rows;
  const Row period = condition.timeline.remove_season(residual);
  spent = 1 + period;
  std::vector<Dense> past = condition.timeline.past(residual, context);
  // The season may be that of a condition, which still has it. So the model may put it back.
  if (period > 0 && condition.has_more_than_clock()) {
    Dense season = trend.copy();
    season.add(residual.data(), -1);
    for (const Row steps : {1, 2}) past.push_back(condition.timeline.lag(season, steps));
    past.push_back(std::move(season));
  }
  spent += condition.absorb(residual);
  const Model model = learn(condition, residual, past, context);
  DenseView inputs = view_of(condition.coordinates);
  for (const Dense& column : past) inputs.push_back(column.data());
  if (!inputs.empty()) {
    const Patches patches(model.basis, inputs, condition);
    const std::size_t width = 1 + inputs.size() + model.basis.terms.size();
    const std::vector<double> coefficients = solve(patches, residual, width, context);
    if (model.steep > 0) steepness = Dense(rows);
    patches.for_each(context, [&](std::size_t, const Design& design, Row first, Row count) {
      const Dense fitted = along(coefficients, design.columns(), count);
      for (Row i = 0; i < count; ++i) residual[first + i] -= fitted[i];
      if (steepness.empty()) return;
      for (const Dense& slope : design.gradient(design.slopes(coefficients), coefficients)) {
        for (Row i = 0; i < count; ++i) steepness[first + i] += slope[i] * slope[i];
      }
    });
    condition.absorb(residual);
    // A term that was chosen for its fit takes more of the noise than one that was not.
    const double chosen = condition.subsampled.empty() ? 3 : 1;
    spent +=
        static_cast<double>(inputs.size()) + chosen * static_cast<double>(model.basis.terms.size());
  }
  trend.add(residual.data(), -1);
  noise = std::sqrt(residual.mean_square());
  is_determined = noise < 1e-5 || (model.is_noiseless && noise < 0.05) || spent > rows - 3.0;
  if (is_determined) return;

  is_flat = (1 - noise * noise) * rows < spent + 3 * std::sqrt(2 * spent) && model.bends.empty();
  for (Row row = 0; row < steepness.rows(); ++row) {
    steepness[row] = std::sqrt(steepness[row]) / static_cast<float>(noise * model.steep);
  }
  for (const Direction& bend : model.bends) {
    if (bends.size() < kMostBends && !condition.is_line())
      bends.push_back(along(bend, inputs, rows));
  }
}

Fit::Fit(const Column& column, const Condition& condition, const Context& context)
    : is_continuous(!column.is_label() && column.largest_level() <= column.rows() / 10 + 1),
      is_ordered(column.kind() != Kind::nominal) {
  const bool is_nominal = column.kind() == Kind::nominal;
  std::vector<Dense> functions;
  if (is_nominal || column.level_count() == 2) {
    functions = indicators(column, kMostLevels, context);
    // The sign of the only one is that of the values.
    if (functions.size() == 1 && functions[0][column.order()[0]] > 0) functions[0].scale(-1);
  } else if (!condition.timeline.empty()) {
    // Unrelated series may be calm and restless at the same times, so what their pasts leave is
    // not bent. Only their means are then known to be 0.
    const Dense values = tamed(column, context);
    functions = bounded_powers(values, std::min<Row>(column.level_count() - 1, 3));
    functions[0] = values.copy();
  } else if (is_continuous) {
    Explained location(tamed(column, context), condition, context);
    if (location.is_determined) return;
    functions = bounded_powers(location.residual, 3);
    add(std::move(location), true);
    features.clear();
  } else {
    // A residual would spread each tie out, in a way that follows the condition.
    functions = bounded_powers(tamed(column, context), std::min<Row>(column.level_count() - 1, 3));
  }
  for (std::size_t i = 0; i < functions.size(); ++i) {
    Explained explained(std::move(functions[i]), condition, context);
    if (explained.is_determined && i == 0 && !is_nominal) return;
    if (!explained.is_determined) add(std::move(explained), is_nominal || i == 0);
  }
  leading = is_nominal ? features.size() : 1;
  orthonormalize();
}

void Fit::add(Explained explained, bool leads) {
  spent = std::max(spent, explained.spent);
  if (residual.empty()) {
    is_nearly_determined = explained.noise < 0.15;
    trend = explained.trend.copy();
    residual = explained.residual.copy();
  }
  features.push_back(std::move(explained.residual));
  if (leads && !explained.steepness.empty()) {
    for (Row row = 0; row < steepness.rows(); ++row) {
      explained.steepness[row] = std::max(steepness[row], explained.steepness[row]);
    }
    steepness = std::move(explained.steepness);
  }
  if (explained.is_flat || drifts.size() == kMostDrifts) return;
  explained.trend.scale(1 / explained.noise);
  drifts.push_back(std::move(explained.trend));
  for (Dense& bend : explained.bends) {
    if (bends.size() < kMostBends) bends.push_back(std::move(bend));
  }
}

void Fit::orthonormalize() {
  std::vector<Dense> kept;
  const std::size_t first_trailing = leading;
  for (std::size_t i = 0; i < features.size(); ++i) {
    Dense& feature = features[i];
    feature.standardize();
    for (const Dense& earlier : kept) {
      feature.add(earlier.data(),
                  -dot(feature.data(), earlier.data(), feature.rows()) / feature.rows());
    }
    if (feature.standardize() > 0.02) {
      kept.push_back(std::move(feature));
    } else if (i < first_trailing) {
      --leading;
    }
  }
  features = std::move(kept);
}

std::size_t Fit::bytes() const {
  return (2 * features.size() + drifts.size() + bends.size() + 3) * trend.rows() * sizeof(float);
}

}  // namespace orbitmi
