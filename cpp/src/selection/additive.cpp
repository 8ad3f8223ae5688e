// Lines, curves and effects of labels. They learn from few rows what trees need many for.
#include <algorithm>
#include <cmath>

#include "selection/sums.hpp"
#include "selection/training.hpp"

namespace orbitmi::selection {
namespace {

constexpr int kDegree = 6;
// Terms whose chi-squared is below these are left out, and others shrink by as much.
constexpr float kLineThreshold = 0.5;
constexpr float kCurveThreshold = 4;

float shrunken_step(const Training& training, double gradient, double curvature, float threshold) {
  const double chi2 = gradient * gradient / (curvature + 1);
  if (chi2 <= threshold) return 0;
  // Each class steps as if the others stood still, which overshoots where two are confused.
  const double damping = training.width() > 1 ? 0.7 : 1;
  return static_cast<float>(damping * gradient / (curvature + 1) * (1 - threshold / chi2));
}

// Adds to `effects`, by code, the Legendre polynomials of the code and a term for missing values.
void fit_curve(const Training& training, std::vector<float>& sums, std::vector<float>& effects) {
  const std::size_t width = training.width();
  const float threshold = kCurveThreshold * training.dispersion();
  std::vector<std::size_t> filled;
  for (std::size_t code = 0; code <= Binned::kMissing; ++code)
    if (sums[(2 * code + 1) * width] > 0) filled.push_back(code);

  std::vector<float> basis(filled.size());
  const auto step_along = [&](const auto& function) {
    std::ranges::transform(filled, basis.begin(), function);
    for (std::size_t output = 0; output < width; ++output) {
      double mass = 1e-9;
      double first = 0;
      double second = 0;
      double total = 0;
      double product = 0;
      for (std::size_t i = 0; i < filled.size(); ++i) {
        const float* bin = &sums[2 * filled[i] * width + output];
        mass += bin[width];
        first += bin[width] * basis[i];
        second += bin[width] * basis[i] * basis[i];
        total += bin[0];
        product += bin[0] * basis[i];
      }
      const double mean = first / mass;
      const float step = shrunken_step(training, product - mean * total,
                                       std::max(second - mean * first, 0.0), threshold);
      for (std::size_t i = 0; step != 0 && i < filled.size(); ++i) {
        float* bin = &sums[2 * filled[i] * width + output];
        bin[0] -= bin[width] * step * static_cast<float>(basis[i] - mean);
      }
      for (std::size_t code = 0; step != 0 && code <= Binned::kMissing; ++code)
        effects[code * width + output] += step * static_cast<float>(function(code) - mean);
    }
  };

  static const auto legendre = [] {
    std::array<std::array<float, Binned::kMissing + 1>, kDegree + 1> table{};
    for (int code = 0; code < Binned::kSteps; ++code) {
      const float x = (2.0F * code + 1) / Binned::kSteps - 1;
      table[0][code] = 1;
      table[1][code] = x;
      for (int n = 2; n <= kDegree; ++n)
        table[n][code] = ((2 * n - 1) * x * table[n - 1][code] - (n - 1) * table[n - 2][code]) / n;
    }
    return table;
  }();
  // Degree 0 sets the rows that have a value apart from the rest.
  for (const auto& polynomial : legendre)
    step_along([&](std::size_t code) { return polynomial[code]; });
}

// Random effects, whose variance comes from how far the labels' means stray beyond chance.
void fit_labels(const Training& training, const std::vector<float>& sums,
                std::vector<float>& effects) {
  const std::size_t width = training.width();
  const float dispersion = training.dispersion();
  for (std::size_t output = 0; output < width; ++output) {
    double excess = 0;
    double weight = 1e-9;
    for (std::size_t i = output; i < sums.size(); i += 2 * width) {
      const double curvature = sums[i + width];
      excess += (sums[i] * sums[i] / dispersion - curvature) / (curvature + 1);
      weight += curvature * curvature / (curvature + 1);
    }
    if (excess <= 1) continue;
    const double ridge = weight / (excess - 1);
    for (std::size_t i = output; i < effects.size(); i += width) {
      const float* bin = &sums[2 * i - output];
      effects[i] = shrunken_step(training, bin[0], bin[width] + ridge - 1, 0);
    }
  }
}

}  // namespace

std::vector<std::vector<float>> orthogonal_scores(const BinnedColumns& columns,
                                                  const Context& context) {
  // Below this share of a score's variance, what is left is the rounding to codes.
  constexpr double kLeastShare = 5e-4;
  std::vector<std::vector<float>> directions(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    context.check();
    const Binned& column = *columns[i];
    if (column.nominal) continue;
    const std::size_t rows = column.code.size();
    std::vector<float> rest(rows);
    for (std::size_t row = 0; row < rows; ++row) rest[row] = column.score[column.code[row]];
    const auto mean_product = [&](const std::vector<float>& other) {
      return lane_sum(rows, [&](std::size_t row) { return rest[row] * other[row]; }) / rows;
    };
    for (const std::vector<float>& earlier : std::span(directions).first(i)) {
      if (earlier.empty()) continue;
      const auto slope = static_cast<float>(mean_product(earlier));
      for (std::size_t row = 0; row < rows; ++row) rest[row] -= slope * earlier[row];
    }
    const double share = mean_product(rest);
    if (share < kLeastShare) continue;
    const auto scale = static_cast<float>(1 / std::sqrt(share));
    for (float& value : rest) value *= scale;
    directions[i] = std::move(rest);
  }
  return directions;
}

void fit_line(Training& training, const std::vector<float>& direction) {
  const std::vector<Row>& rows = training.rows();
  std::vector<float> along(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) along[row] = direction[rows[row]];
  const float threshold = kLineThreshold * training.dispersion();
  with_width(training.width(), [&](auto width) {
    // For each output, the weighted moments of order 0, 1 and 2 of the direction.
    const float* slopes = training.slopes().values.data();
    std::vector<float> moments(6 * width);
    for (std::size_t i = 0; width == 1 && i < 2; ++i) {
      const std::size_t size = training.train_size();
      moments[i] = lane_sum(size, [&](auto r) { return slopes[2 * r + i]; });
      moments[2 + i] = lane_sum(size, [&](auto r) { return slopes[2 * r + i] * along[r]; });
      moments[4 + i] =
          lane_sum(size, [&](auto r) { return slopes[2 * r + i] * along[r] * along[r]; });
    }
    for (std::size_t row = 0; width > 1 && row < training.train_size(); ++row) {
      float power = 1;
      for (std::size_t order = 0; order < 3; ++order, power *= along[row])
        for (std::size_t i = 0; i < 2 * width; ++i)
          moments[order * 2 * width + i] += power * slopes[row * 2 * width + i];
    }
    std::vector<float> level(width);
    std::vector<float> slope(width);
    for (std::size_t i = 0; i < width; ++i) {
      const auto gradient = [&](std::size_t order) { return moments[order * 2 * width + i]; };
      const auto curvature = [&](std::size_t order) {
        return moments[(order * 2 + 1) * width + i];
      };
      const float mean = curvature(1) / (curvature(0) + 1e-6F);
      slope[i] = shrunken_step(training, gradient(1) - mean * gradient(0),
                               std::max(curvature(2) - mean * curvature(1), 0.0F), threshold);
      level[i] = shrunken_step(training, gradient(0), curvature(0), 0) - mean * slope[i];
    }
    const float longest = training.has_classes() ? kLongestStep : 1e9F;
    float* predictions = training.predictions().data();
    for (std::size_t row = 0; row < rows.size(); ++row)
      for (std::size_t i = 0; i < width; ++i)
        predictions[row * width + i] +=
            std::min(std::max(level[i] + slope[i] * along[row], -longest), longest);
  });
  training.refresh();
}

void fit_effect(Training& training, const Binned& column) {
  const std::vector<Row>& rows = training.rows();
  const auto code_of = [&](std::size_t row) { return column.code[rows[row]]; };
  std::vector<float> sums = sum_by(training.slopes(), column.cell.size(), code_of);
  std::vector<float> effects(sums.size() / 2);
  if (column.nominal) {
    fit_labels(training, sums, effects);
  } else {
    fit_curve(training, sums, effects);
  }
  if (std::ranges::all_of(effects, [](float effect) { return effect == 0; })) return;
  if (training.has_classes())
    for (float& effect : effects) effect = std::clamp(effect, -kLongestStep, kLongestStep);
  with_width(training.width(), [&](auto width) {
    float* predictions = training.predictions().data();
    for (std::size_t row = 0; row < rows.size(); ++row)
      for (std::size_t i = 0; i < width; ++i)
        predictions[row * width + i] += effects[code_of(row) * width + i];
  });
  training.refresh();
}

}  // namespace orbitmi::selection
