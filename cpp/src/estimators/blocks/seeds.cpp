#include "estimators/blocks/seeds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

namespace orbitmi::blocks {
namespace {

constexpr std::size_t kMostBins = 16;
using Bins = std::vector<std::uint8_t>;

// About equally full if the values are normal.
Bins bins_of(const Dense& values, std::size_t count) {
  const float half = 0.5F * static_cast<float>(count);
  const float last = static_cast<float>(count) - 1;
  Bins bins(values.rows());
  std::transform(values.data(), values.data() + bins.size(), bins.data(), [=](float value) {
    const float place = half + 1.15F * half * value / std::sqrt(2 + value * value);
    return static_cast<std::uint8_t>(std::min(std::max(place, 0.0F), last));
  });
  return bins;
}

// Chi-squared less its mean, over the rows, or 0 if it is within `sigmas` of chance.
double table_strength(const Bins& a, const Bins& b, double sigmas, const Frame& frame) {
  std::array<Row, kMostBins * kMostBins> counts{};
  for (std::size_t row = 0; row < a.size(); ++row) ++counts[a[row] * kMostBins + b[row]];
  std::array<double, kMostBins> of_a{};
  std::array<double, kMostBins> of_b{};
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    of_a[cell / kMostBins] += counts[cell];
    of_b[cell % kMostBins] += counts[cell];
  }
  double chi2 = -1;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const double count = counts[cell];
    if (count > 0) chi2 += count * count / (of_a[cell / kMostBins] * of_b[cell % kMostBins]);
  }
  const auto freedom_of = [](const auto& margin) {
    return static_cast<double>(std::ranges::count_if(margin, [](double n) { return n > 0; }) - 1);
  };
  const double freedom = freedom_of(of_a) * freedom_of(of_b);
  return chi2 * frame.worth > chi2_limit(freedom, sigmas) ? chi2 - freedom / frame.worth : 0;
}

// A side's inputs and leading canonical variates, and what lines in the other side leave of them.
struct View {
  View(const Side& side, const Side& other, Features variates, const Frame& frame)
      : white(side.white), left(copy_of(white)) {
    frame.deflate(left, other.white);
    left = frame.whiten(left, 1e-5);
    for (const Atom& input : side.inputs) atoms.push_back(input.copy());
    for (Dense& variate : variates) {
      atoms.push_back({std::move(variate), nullptr, static_cast<double>(white.size())});
    }
    const auto count = std::clamp<std::size_t>(
        static_cast<std::size_t>(std::sqrt(frame.worth / 20)), 3, kMostBins);
    radius = radius_of(left, frame);
    for (const Atom& atom : atoms) {
      const bool is_radius = atom.source == nullptr && atom.spent == 0;
      Dense rest = is_radius ? radius.copy() : frame.deflated(atom.values, other.white);
      if (rest.standardize() < 1e-3) rest.scale(0);
      bins.push_back(bins_of(atom.values, count));
      bins_left.push_back(bins_of(rest, count));
    }
  }

  const Features& white;
  Features left;
  Dense radius;  // of `left`
  std::vector<Atom> atoms;
  std::vector<Bins> bins;
  std::vector<Bins> bins_left;
};

// Tables see a relation of any shape between two atoms. A pair makes a seed if it is the strongest
// that either has.
void add_pairs(const View& x, const View& y, const Frame& frame, std::vector<Seed>& seeds) {
  const std::size_t across = y.atoms.size();
  const double sigmas = std::sqrt(2 * std::log(static_cast<double>(x.atoms.size() * across)) + 10);
  Matrix strength(x.atoms.size(), across);
  const Context team = frame.context.sized_for(frame.rows * x.atoms.size() * across / 64);
  team.parallel_for(x.atoms.size(), [&](std::size_t i) {
    team.check();
    for (std::size_t j = 0; j < across; ++j) {
      const double curved = std::max(table_strength(x.bins[i], y.bins_left[j], sigmas, frame),
                                     table_strength(x.bins_left[i], y.bins[j], sigmas, frame));
      if (curved == 0) continue;
      const double r = dot(x.atoms[i].values.data(), y.atoms[j].values.data(), frame.rows);
      strength[i][j] = curved + (r / frame.rows) * (r / frame.rows);
    }
  });
  std::vector<double> most_of_y(across);
  for (std::size_t i = 0; i < x.atoms.size(); ++i) {
    for (std::size_t j = 0; j < across; ++j) most_of_y[j] = std::max(most_of_y[j], strength[i][j]);
  }
  for (std::size_t i = 0; i < x.atoms.size(); ++i) {
    const double most = *std::max_element(strength[i], strength[i] + across);
    for (std::size_t j = 0; j < across; ++j) {
      if (strength[i][j] > 0 && strength[i][j] >= std::min(most, most_of_y[j])) {
        seeds.push_back({x.atoms[i].copy(), y.atoms[j].copy(), strength[i][j]});
      }
    }
  }
}

// Correlations of the products of each two of a's white columns with b's residuals. Their singular
// vectors find a product or a square however the blocks are turned.
std::vector<Seed> quadratic_seeds(const View& a, const View& b, const Frame& frame) {
  constexpr std::size_t kMost = 6;
  constexpr std::size_t kMostProducts = 100'000;
  const std::size_t dims = a.white.size();
  const std::size_t products = dims * (dims + 1) / 2;
  if (dims < 2 || b.left.empty() || products * b.left.size() > kMostProducts) return {};
  const DenseView targets = view_of(b.left);
  Matrix moments(products, targets.size());
  const Context team = frame.context.sized_for(frame.rows * products * targets.size() / 1024);
  team.parallel_for(dims, [&](std::size_t i) {
    Features terms;
    for (std::size_t j = 0; j <= i; ++j) {
      terms.push_back(product(a.white[i], a.white[j]));
      terms.back().standardize();
    }
    const Matrix found = frame.covariance(view_of(terms), targets);
    std::copy_n(found[0], terms.size() * targets.size(), moments[i * (i + 1) / 2]);
  });

  const Singular pairs(moments);
  const double limit = singular_limit(products, targets.size()) / std::sqrt(frame.worth);
  std::vector<Seed> seeds;
  for (std::size_t i = 0; i < std::min(kMost, pairs.values.size()) && pairs.values[i] > limit;
       ++i) {
    const Dense residual = along(pairs.right[i], targets, frame.rows);
    // The residual depends on both blocks, so the seed takes its part in b.
    const Matrix weights = frame.covariance({residual.data()}, view_of(b.white));
    Dense target = along({weights[0], weights[0] + b.white.size()}, view_of(b.white), frame.rows);
    target.standardize();
    if (auto bowl = find_bowl(a.white, residual, frame)) {
      seeds.push_back({std::move(*bowl),
                       {std::move(target), nullptr, static_cast<double>(b.white.size())},
                       std::min(pairs.values[i] * pairs.values[i] - limit * limit, 1.0) / 2});
    }
  }
  return seeds;
}

// A direction of a that sets the spread of b, and the direction of b that it does that most to.
void add_spread(const View& a, const View& b, const Frame& frame, std::vector<Seed>& seeds) {
  auto cause = find_bowl(a.white, b.radius, frame);
  if (!cause) return;
  Dense square = product(cause->values, cause->values);
  square.standardize();
  auto effect = find_bowl(b.white, square, frame);
  if (!effect) return;
  Dense other = product(effect->values, effect->values);
  other.standardize();
  const double r = dot(square.data(), other.data(), frame.rows) / frame.rows;
  seeds.push_back({std::move(*cause), std::move(*effect), r * r / 2});
}

}  // namespace

std::optional<Atom> find_bowl(const Features& white, const Dense& target, const Frame& frame) {
  const std::size_t dims = white.size();
  if (dims < 2) return std::nullopt;
  Features weighted;
  for (const Dense& column : white) weighted.push_back(product(column, target));
  Matrix moments = frame.covariance(view_of(weighted), view_of(white));
  // What all directions share is the radius's.
  const double shared = moments.trace() / static_cast<double>(dims);
  for (std::size_t i = 0; i < dims; ++i) {
    for (std::size_t j = 0; j < i; ++j) moments[j][i] = moments[i][j];
  }
  const Eigenpairs axes(std::move(moments));
  const std::size_t end = axes.values[0] >= -axes.values.back() ? 0 : dims - 1;
  Atom bowl{along({axes.vectors[end], axes.vectors[end] + dims}, view_of(white), frame.rows),
            nullptr, static_cast<double>(dims)};
  const double noise =
      std::sqrt(product(product(bowl.values, bowl.values), target).mean_square() / 3 / frame.worth);
  if (std::abs(axes.values[end] - shared) < (2 * std::sqrt(dims) + 3) * noise) return std::nullopt;
  return bowl;
}

std::vector<Seed> find_seeds(const Side& x, const Side& y, const Canonical& pairs,
                             const Frame& frame) {
  constexpr std::size_t kMostVariates = 3;
  Features of_x;
  Features of_y;
  for (std::size_t i = 0; i < std::min(pairs.significant(), kMostVariates); ++i) {
    if (x.white.size() > 1) of_x.push_back(pairs.x(i));
    if (y.white.size() > 1) of_y.push_back(pairs.y(i));
  }
  const View first(x, y, std::move(of_x), frame);
  const View second(y, x, std::move(of_y), frame);

  std::vector<Seed> seeds = quadratic_seeds(second, first, frame);
  add_spread(second, first, frame, seeds);
  for (Seed& seed : seeds) std::swap(seed.x, seed.y);
  std::ranges::move(quadratic_seeds(first, second, frame), std::back_inserter(seeds));
  add_spread(first, second, frame, seeds);
  add_pairs(first, second, frame, seeds);
  std::ranges::stable_sort(seeds, std::greater(), &Seed::strength);
  return seeds;
}

}  // namespace orbitmi::blocks
