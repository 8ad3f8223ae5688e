#include "estimators/lnc.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// A few points, stored axis by axis.
struct Cloud {
  double* values;
  int points;
  int dims;

  double* axis(int index) const { return values + std::ptrdiff_t{index} * points; }
};

// The log volume of the axis-aligned box, none of whose sides counts as less than `thinnest`.
double log_volume(const Cloud& cloud, double thinnest) {
  double logs = 0;
  double volume = 1;
  for (int axis = 0; axis < cloud.dims; ++axis) {
    const double* v = cloud.axis(axis);
    double low = v[0];
    double high = v[0];
    for (int i = 1; i < cloud.points; ++i) {
      low = std::min(low, v[i]);
      high = std::max(high, v[i]);
    }
    volume *= std::max(high - low, thinnest);
    if (volume < 1e-200) logs += std::log(std::exchange(volume, 1.0));
  }
  return logs + std::log(volume);
}

// Turns two axes until they are uncorrelated. Returns whether they needed it.
bool decorrelate(double* u, double* v, int points) {
  double uu = 0;
  double vv = 0;
  double uv = 0;
  for (int i = 0; i < points; ++i) {
    uu += u[i] * u[i];
    vv += v[i] * v[i];
    uv += u[i] * v[i];
  }
  if (uv * uv <= 1e-20 * uu * vv) return false;
  const double half = (vv - uu) / 2;
  const double tangent = uv / (half + std::copysign(std::sqrt(half * half + uv * uv), half));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const double sine = cosine * tangent;
  for (int i = 0; i < points; ++i) {
    const double turned = cosine * u[i] - sine * v[i];
    v[i] = sine * u[i] + cosine * v[i];
    u[i] = turned;
  }
  return true;
}

// log(V' / V) for the box V' along the principal axes. One-sided Jacobi rotations find those on
// the points themselves; a covariance matrix would lose any side under 1e-8 of the longest.
double log_volume_ratio(const Cloud& cloud, double thinnest) {
  for (int axis = 0; axis < cloud.dims; ++axis) {
    double* v = cloud.axis(axis);
    double sum = 0;
    for (int i = 0; i < cloud.points; ++i) sum += v[i];
    const double mean = sum / cloud.points;
    for (int i = 0; i < cloud.points; ++i) v[i] -= mean;
  }
  const double aligned = log_volume(cloud, thinnest);
  const int most_sweeps = cloud.dims == 2 ? 1 : 12;
  bool turned = true;
  for (int sweep = 0; sweep < most_sweeps && turned; ++sweep) {
    turned = false;
    for (int a = 0; a < cloud.dims; ++a) {
      for (int b = a + 1; b < cloud.dims; ++b) {
        turned |= decorrelate(cloud.axis(a), cloud.axis(b), cloud.points);
      }
    }
  }
  return log_volume(cloud, thinnest) - aligned;
}

double simulate_alpha(int k, int dims, const Context& context) {
  constexpr std::size_t kBatches = 400;
  constexpr std::size_t kBatch = 50;
  std::vector<double> ratios(kBatches * kBatch);
  context.parallel_for(kBatches, [&](std::size_t batch) {
    Random random(batch);
    std::vector<double> values(std::size_t(k + 1) * dims);
    for (std::size_t i = 0; i < kBatch; ++i) {
      context.check();
      for (double& value : values) value = random.uniform();
      ratios[batch * kBatch + i] = log_volume_ratio({values.data(), k + 1, dims}, 0);
    }
  });
  const auto quantile = ratios.begin() + static_cast<std::ptrdiff_t>(ratios.size() / 200);
  std::nth_element(ratios.begin(), quantile, ratios.end());
  return std::exp(*quantile);
}

}  // namespace

double lnc_alpha(int k, int dims, const Context& context) {
  if (dims < 2 || dims > kMaxLncDims || k <= dims || k > kMaxK) {
    throw std::invalid_argument("LNC's k must exceed its number of columns, within the limits");
  }
  // Threads that race store the same value, and no lock can be left held across a fork.
  static std::array<std::array<std::atomic<double>, kMaxLncDims + 1>, kMaxK + 1> known{};
  std::atomic<double>& alpha = known[k][dims];
  if (alpha == 0) alpha = simulate_alpha(k, dims, context);
  return alpha;
}

template <class T>
Lnc<T>::Lnc(const std::vector<Coordinate<T>>& x, const std::vector<Coordinate<T>>& y,
            const Options& options, const Context& context)
    : k_(options.k) {
  for (const auto* block : {&x, &y}) {
    for (const Coordinate<T>& coordinate : *block) axes_.push_back(&coordinate);
  }
  // Structure within x or within y is no information between them, so it is taken out again.
  const auto add = [&](std::size_t first, std::size_t size, double sign) {
    if (size < 2) return;
    const int dims = static_cast<int>(size);
    const double alpha = std::isnan(options.alpha) ? lnc_alpha(k_, dims, context) : options.alpha;
    subspaces_.push_back({static_cast<int>(first), dims, std::log(alpha), sign});
  };
  add(0, axes_.size(), 1);
  add(0, x.size(), -1);
  add(x.size(), y.size(), -1);
}

template <class T>
bool Lnc<T>::repeats_a_value(Row row, const Row* neighbours) const {
  for (const Coordinate<T>* axis : axes_) {
    if (!axis->column->tied()) continue;
    const double* values = axis->column->values();
    for (int i = 0; i < k_; ++i) {
      const double value = values[neighbours[i]];
      if (value == values[row]) return true;
      for (int j = 0; j < i; ++j) {
        if (value == values[neighbours[j]]) return true;
      }
    }
  }
  return false;
}

template <class T>
double Lnc<T>::correction(Row row, const Row* neighbours) const {
  // Points on a grid line up by rounding, not by dependence.
  if (repeats_a_value(row, neighbours)) return 0;

  std::array<double, std::size_t{kMaxK + 1} * kMaxLncDims> values;  // NOLINT(*-member-init)
  double total = 0;
  double reach = 0;
  double thinnest = 0;
  for (const Subspace& subspace : subspaces_) {
    const Cloud cloud{values.data(), k_ + 1, subspace.dims};
    double farthest = 0;
    double magnitude = 0;
    for (int axis = 0; axis < cloud.dims; ++axis) {
      const T* coordinate = axes_[subspace.first + axis]->value;
      const double centre = coordinate[row];
      double* v = cloud.axis(axis);
      v[k_] = 0;
      for (int i = 0; i < k_; ++i) {
        v[i] = coordinate[neighbours[i]] - centre;
        farthest = std::max(farthest, std::abs(v[i]));
      }
      magnitude = std::max(magnitude, std::abs(centre));
    }
    if (reach == 0) {
      // The joint space comes first, and sets the unit and the rounding noise for all three.
      if (!std::isnormal(farthest)) return 0;
      reach = farthest;
      constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();
      thinnest = std::is_integral_v<T> ? 1 / reach : kRounding * (1 + magnitude / reach);
    }
    const double unit = 1 / reach;
    for (int i = 0; i < cloud.points * cloud.dims; ++i) values[i] *= unit;
    const double log_ratio = log_volume_ratio(cloud, thinnest);
    if (log_ratio < subspace.log_alpha) total -= subspace.sign * log_ratio;
  }
  return total;
}

template class Lnc<std::int32_t>;
template class Lnc<double>;

}  // namespace orbitmi
