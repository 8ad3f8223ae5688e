#include "conditions/signal.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace orbitmi {
namespace {

// A year of monthly rows.
constexpr std::size_t kLags = 12;
// Sums of this many values make the next coarser signal, where faint and slow dependence shows.
constexpr std::size_t kCoarsening = 8;
constexpr Thresholds kSlowOnly{HUGE_VAL, HUGE_VAL, 3.2, true};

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

// Appends a bin for each pool of adjacent violators.
void add_monotone(std::span<const float> values, Bins& runs) {
  const double middle = 0.5 * static_cast<double>(values.size() - 1);
  double slope = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    slope += (static_cast<double>(i) - middle) * values[i];
  std::vector<std::pair<double, Row>> pools;  // sum and size
  for (const float value : values) {
    std::pair<double, Row> pool(slope < 0 ? -value : value, 1);
    for (; !pools.empty() && pools.back().first * pool.second >= pool.first * pools.back().second;
         pools.pop_back()) {
      pool = {pool.first + pools.back().first, pool.second + pools.back().second};
    }
    pools.push_back(pool);
  }
  Row bin = runs.bin.empty() ? 0 : runs.bin.back() + 1;
  for (const auto& pool : pools) runs.bin.insert(runs.bin.end(), pool.second, bin++);
}

}  // namespace

double centre(Signal& signal) {
  const auto size = static_cast<double>(signal.size());
  const float* v = signal.data();
  const auto mean =
      static_cast<float>(sum(signal.size(), [=](std::size_t i) { return v[i]; }) / size);
  for (float& value : signal) value -= mean;
  return sum(signal.size(), [=](std::size_t i) { return v[i] * v[i]; }) / size;
}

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

std::size_t Bins::remove_from(Signal& signal) const {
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

Bins monotone_runs(const Signal& signal, std::span<const Row> parts) {
  Bins runs;
  for (std::size_t begin = 0, end = 1; end <= signal.size(); ++end) {
    if (end < signal.size() && (parts.empty() || parts[end] == parts[begin])) continue;
    add_monotone(std::span(signal).subspan(begin, end - begin), runs);
    begin = end;
  }
  return runs;
}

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

}  // namespace orbitmi
