#include "nulls/memory.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "conditions/stepwise.hpp"

namespace orbitmi {
namespace {

constexpr Row kLeastBlocks = 12;
// A series must be worth this many independent rows to show where its memory ends.
constexpr double kLeastEffectiveRows = 28;
constexpr std::size_t kMostFeatures = 16;
constexpr double kMostOffCycle = 0.02;

std::vector<const Dense*> features_of(const Fits& fits) {
  std::vector<const Dense*> features;
  for (const Fit* fit : fits) {
    for (const Dense& feature : fit->features) features.push_back(&feature);
  }
  return features;
}

// The most by which the variance of a block's sum exceeds that for independent rows.
double longest_memory(const Dense& column) {
  std::vector<double> below(column.rows() + 1);
  std::inclusive_scan(column.data(), column.data() + column.rows(), below.begin() + 1, std::plus(),
                      0.0);
  double most = 0;
  for (Row size = column.rows() / kLeastBlocks; size > 0; size /= 2) {
    double squares = 0;
    double count = 0;
    for (Row first = 0; first + size <= column.rows(); first += (size + 1) / 2, ++count) {
      const double sum = below[first + size] - below[first];
      squares += sum * sum;
    }
    most = std::max(most, squares / (count * size));
  }
  return most / std::max(column.mean_square(), 1e-12);
}

// Each row's bin, of `count` that are about equally full.
Partition bins_of(const Dense& column, Row count, const Context& context) {
  std::vector<float> sampled;
  for (Row row = 0; row < column.rows(); row += column.rows() / (16 * count) + 1) {
    sampled.push_back(column[row]);
  }
  std::ranges::sort(sampled);
  std::vector<float> edges;
  for (Row i = 1; i < count; ++i) edges.push_back(sampled[sampled.size() * i / count]);
  Buffer<Row> bin(column.rows());
  context.parallel_blocks(bin.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      bin[row] = static_cast<Row>(std::ranges::upper_bound(edges, column[row]) - edges.begin());
    }
  });
  return Partition::from_codes(std::move(bin), count, context);
}

// The longest memory of what the other variable leaves of the features.
double memory_beside(const Fits& fits, const Fits& other, const Context& context) {
  DenseView regressors;
  for (const Dense* feature : features_of(other)) regressors.push_back(feature->data());
  regressors.resize(std::min(regressors.size(), kMostFeatures));
  const Dense& first = *features_of(other)[0];
  const auto count = static_cast<Row>(std::sqrt(first.rows()));
  const Partition bins = bins_of(first, count, context);
  double beside_curves = 1;
  double beside_bins = 1;
  for (const Dense* feature : features_of(fits)) {
    context.check();
    Dense left = residual_of(*feature, regressors, least_squares(regressors, *feature, context));
    beside_curves = std::max(beside_curves, longest_memory(left));
    subtract_means(bins, left);
    beside_bins = std::max(beside_bins, longest_memory(left));
  }
  // Bins follow a jagged relation. But those of a slow column are spans of time, and hide any
  // memory that is not far shorter than they are.
  return beside_bins * 12 < count ? std::min(beside_curves, 2 * beside_bins) : beside_curves;
}

// The sum over lags of the product of two autocorrelations (Bartlett 1935). It sees the swings
// that cancel within a block.
double shared_swings(const Dense& a, const Dense& b) {
  const Row lags = std::min<Row>(a.rows() / 8, 256);
  const Row rows = std::min<Row>(a.rows() - lags, 4096) / padded(1) * padded(1);
  double sum = 1;
  for (Row lag = 1; lag <= lags && rows > 0; ++lag) {
    sum += 2 * dot(a.data(), a.data() + lag, rows) * dot(b.data(), b.data() + lag, rows) /
           (double{1} * rows * rows);
  }
  return sum;
}

struct Season {
  explicit Season(const Dense& feature) {
    Dense rest = feature.copy();
    period = Timeline({0, feature.rows()}).remove_season(rest);
    if (period > 0) left = rest.mean_square();
    share = std::max(1 - left - static_cast<double>(period) / feature.rows(), 0.0);
  }

  Row period;
  double left = 1;  // of the feature's variance
  double share;     // the rest, but for what chance gives
};

}  // namespace

std::optional<Units> plain_units(const Fitted& fitted, const Context& context) {
  if (is_determined(fitted.x) || is_determined(fitted.y)) return std::nullopt;
  const Dense& x = *features_of(fitted.x)[0];
  const Dense& y = *features_of(fitted.y)[0];
  // A column that only repeats a cycle, as a month or a visit's number does, sums to 0 over each
  // turn. That cancels the other's memory, so each turn is a new trial.
  const Season x_season(x);
  const Season y_season(y);
  if (const Season& clock = x_season.left < y_season.left ? x_season : y_season;
      clock.left < kMostOffCycle) {
    Units turns;
    for (Row row = 0; row < x.rows(); row += clock.period) turns.starts.push_back(row);
    turns.starts.push_back(x.rows());
    return turns;
  }
  const double of_x = memory_beside(fitted.x, fitted.y, context);
  const double of_y = memory_beside(fitted.y, fitted.x, context);
  // Models of wandering numbers fit by chance, and pass that on to both residuals.
  if (!fitted.condition->is_exact() && std::max(of_x, of_y) * kLeastEffectiveRows > x.rows()) {
    return std::nullopt;
  }
  const double memory = std::min(of_x, of_y);
  if (memory * kLeastEffectiveRows > x.rows()) return std::nullopt;
  // Two series that are related share their swings, so those count only up to a point.
  const double swings = std::max(memory, std::min(shared_swings(x, y), 3 * memory));
  // A season is never forgotten, so two correlate by up to the root of the product of their shares.
  return Units{{}, swings + x.rows() * x_season.share * y_season.share / 2};
}

}  // namespace orbitmi
