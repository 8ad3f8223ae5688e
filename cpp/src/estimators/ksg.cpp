// The two estimators of Kraskov, Stoegbauer and Grassberger (2004), with a condition (Frenzel,
// Pompe 2007) and with labels as strata (Ross 2014).
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "estimators/knn.hpp"
#include "estimators/lnc.hpp"
#include "search/space.hpp"

namespace orbitmi {
namespace {

bool is_ksg2(const Options& options) {
  return options.method == Method::ksg2 || options.method == Method::lnc;
}

template <class T>
struct Spaces {
  template <class Transform>
  Spaces(const KnnProblem& problem, const Transform& transform, const Context& context)
      : problem(problem),
        x(apply(transform, problem.x)),
        y(apply(transform, problem.y)),
        z(apply(transform, problem.z)),
        joint({&x, &y, &z}, problem.xyz, context),
        xz({&x, &z}, problem.xz, context),
        yz({&y, &z}, problem.yz, context),
        condition({&z}, problem.z.labels, context) {
    // KSG-2 lists the joint neighbours, which only a tree does.
    if (is_ksg2(problem.options)) joint.build_tree(context);
  }

  // The counts in xz, yz and the condition, whose radii along z are the same.
  std::array<Counts, 3> count_margins(const std::array<Radii<T>, 3>& radii,
                                      const Context& context) const {
    std::array<Counts, 3> counts = count_all(radii, context);
    if (!problem.exclusion) return counts;
    // As published, the formulas without labels or a condition keep the total number of rows.
    const bool whole_total =
        problem.options.method != Method::automatic && z.empty() && problem.xyz.groups() == 1;
    const std::array<const Space<T>*, 3> margins{&xz, &yz, &condition};
    context.parallel_for(whole_total ? 2 : 3, [&](std::size_t i) {
      margins[i]->exclude(problem.exclusion, radii[i], counts[i]);
    });
    return counts;
  }

  std::array<Counts, 3> count_all(const std::array<Radii<T>, 3>& radii,
                                  const Context& context) const {
    const std::array<const Space<T>*, 3> margins{&xz, &yz, &condition};
    std::array<Counts, 3> counts;
    if constexpr (std::is_integral_v<T>) {
      const bool nested = !x.empty() && !y.empty() && z.size() > 1 && !is_ksg2(problem.options) &&
                          problem.xyz.groups() == problem.z.labels.groups();
      if (nested && suits_cells(joint.dims(), problem.xyz)) {
        auto [in_z, in_xz, in_yz] = count_in_cells(axes_of(z), axes_of(x), axes_of(y), problem.xyz,
                                                   radii[0].first, context);
        return {Counts(std::move(in_xz)), Counts(std::move(in_yz)), Counts(std::move(in_z))};
      }
    }
    if (x.size() != 1 || y.size() != 1 || z.size() != 1) {
      context.parallel_for(3,
                           [&](std::size_t i) { counts[i] = margins[i]->count_within(radii[i]); });
      return counts;
    }
    // Both planes can use the condition's windows, since their own keep to their strata.
    std::optional<Planes> along_z;
    std::array<Windows, 2> across;
    context.parallel_for(3, [&](std::size_t job) {
      if (job == 0) {
        along_z.emplace(condition.windows(0, radii[2]), context);
      } else {
        across[job - 1] = margins[job - 1]->windows(0, radii[job - 1]);
      }
    });
    context.parallel_for(3, [&](std::size_t i) {
      counts[i] =
          Counts(i < 2 ? along_z->count(across[i], context) : along_z->along().sizes(context));
    });
    return counts;
  }

  template <class Transform>
  static Coordinates<T> apply(const Transform& transform, const Block& block) {
    Coordinates<T> coordinates;
    for (const Column* column : block.numbers) coordinates.push_back(transform(*column));
    return coordinates;
  }

  const KnnProblem& problem;
  Coordinates<T> x, y, z;
  Space<T> joint, xz, yz, condition;
};

// k shrinks in a stratum that has no k other rows.
Row neighbours_of(Row row, const KnnProblem& problem) {
  return std::min<Row>(problem.options.k,
                       problem.exclusion ? problem.eligible[row] : problem.xyz.size_at(row) - 1);
}

// The terms of the rows that were searched, which have a distance.
template <class T, class Term>
Terms sum_terms(const KnnProblem& problem, const Buffer<T>& epsilon, const Context& context,
                const Term& term) {
  return sum_over_rows(problem.rows, problem.options.describe_null, context, [&](Row i) -> Nats {
    if (epsilon[i] < 0) return 0;
    const Nats value = term(i);
    if (problem.pointwise != nullptr) problem.pointwise[i] = to_real(value);
    return value;
  });
}

// Counts include the row itself, so each is the papers' n + 1. With no condition, n_z is the
// number of rows and this is KSG-1; where y is a label, n_yz is its class size and this is Ross's.
template <class T>
Terms ksg1(const KnnProblem& problem, const Spaces<T>& spaces, const Buffer<T>& epsilon,
           const Context& context) {
  const Radii<T> radii{epsilon.data()};
  const auto counts = spaces.count_margins({radii, radii, radii}, context);
  const Exclusion& exclusion = problem.exclusion;
  const Counts near =
      exclusion.balanced() ? Counts(spaces.joint.count_excluded(exclusion, radii)) : Counts();
  const Digamma psi;
  const auto margins = [&](Row i) {
    const auto& [n_xz, n_yz, n_z] = counts;
    return psi(n_z[i]) - psi(n_xz[i]) - psi(n_yz[i]);
  };
  const auto k = static_cast<Row>(problem.options.k);
  if (!exclusion && problem.xyz.smallest() > k) {
    return sum_terms(problem, epsilon, context,
                     [margins, of_k = psi(k)](Row i) { return of_k + margins(i); });
  }
  return sum_terms(problem, epsilon, context, [&](Row i) {
    const Row excluded = exclusion.balanced() ? near[i] - 1 : 0;
    return psi(exclusion.balance(neighbours_of(i, problem), excluded, i)) + margins(i);
  });
}

// The least radius whose strict count includes the distance itself.
std::int32_t just_above(std::int32_t distance) { return distance + 1; }
double just_above(double distance) { return std::nextafter(distance, HUGE_VAL); }

// For each row, a radius that just holds its neighbours in one block of coordinates.
template <class T>
class Extent {
 public:
  Extent(const Coordinates<T>& block, const Buffer<T>& epsilon)
      : block_(block), radius_(block.empty() ? 0 : epsilon.size()) {
    const T least = just_above(T{0});
    for (std::size_t row = 0; row < radius_.size(); ++row)
      radius_[row] = epsilon[row] < 0 ? -1 : least;
  }

  void measure(Row row, const Row* neighbours, int count) {
    if (block_.empty()) return;
    T extent = 0;
    for (const Coordinate<T>& coordinate : block_) {
      const T* value = coordinate.value;
      for (int i = 0; i < count; ++i)
        extent = std::max<T>(extent, std::abs(value[neighbours[i]] - value[row]));
    }
    radius_[row] = just_above(extent);
  }

  // Radii for this block's axes followed by another's.
  Radii<T> with(const Extent& other) const {
    if (block_.empty()) return {other.radius_.data()};
    if (other.block_.empty()) return {radius_.data()};
    return {radius_.data(), other.radius_.data(), static_cast<int>(block_.size())};
  }

  int sides() const { return block_.empty() ? 0 : 1; }

 private:
  const Coordinates<T>& block_;
  Buffer<T> radius_;
};

// A box with a free side for each of b blocks, which holds m other rows, has an expected log
// probability of psi(m) - (b - 1) / m, less psi(n). Two blocks give KSG-2's psi(k) - 1/k.
template <class T>
Terms ksg2(const KnnProblem& problem, const Spaces<T>& spaces, const Buffer<T>& epsilon,
           const Context& context) {
  Extent<T> x(spaces.x, epsilon);
  Extent<T> y(spaces.y, epsilon);
  Extent<T> z(spaces.z, epsilon);
  std::optional<Lnc<T>> lnc;
  if (problem.options.method == Method::lnc)
    lnc.emplace(spaces.x, spaces.y, problem.options, context);
  Buffer<Nats> correction(problem.rows, 0);
  spaces.joint.tree().visit_neighbours(
      problem.options.k, epsilon.data(),
      [&](Row row, const Row* neighbours, int count) {
        for (Extent<T>* extent : {&x, &y, &z}) extent->measure(row, neighbours, count);
        if (lnc && count == problem.options.k)
          correction[row] = to_fixed(lnc->correction(row, neighbours));
      },
      context, problem.excluded());

  const auto counts = spaces.count_margins({x.with(z), y.with(z), z.with(z)}, context);
  const Digamma psi;
  const auto log_mass = [&](Row count, int sides) {
    if (sides == 0) return psi(count);
    const Row others = std::max<Row>(count - 1, 1);
    return sides == 1 ? psi(others) : psi(others) - to_fixed((sides - 1.0) / others);
  };
  return sum_terms(problem, epsilon, context, [&](Row i) {
    const auto& [n_xz, n_yz, n_z] = counts;
    return log_mass(neighbours_of(i, problem) + 1, x.sides() + y.sides() + z.sides()) -
           log_mass(n_xz[i], x.sides() + z.sides()) - log_mass(n_yz[i], y.sides() + z.sides()) +
           log_mass(n_z[i], z.sides()) + correction[i];
  });
}

template <class Transform>
Terms run(const KnnProblem& problem, const Wanted& wanted, const Context& context,
          const Transform& transform) {
  using T = std::decay_t<decltype(*transform(std::declval<Column>()).value)>;
  const Spaces<T> spaces(problem, transform, context);
  const Buffer<T> epsilon =
      spaces.joint.kth_distance(problem.options.k, wanted.data(), problem.excluded());
  return is_ksg2(problem.options) ? ksg2(problem, spaces, epsilon, context)
                                  : ksg1(problem, spaces, epsilon, context);
}

// Strips look at every excluded row near a query, where a tree can pass over a whole group.
bool suits_strips(const KnnProblem& problem) {
  constexpr Row kWidest = 4096;
  const Row widest = problem.exclusion.widest();
  return problem.exclusion && widest <= kWidest && widest + problem.options.k <= problem.rows;
}

}  // namespace

Terms ksg(const KnnProblem& problem, const Wanted& wanted, const Context& context) {
  const Options& options = problem.options;
  if (options.transform != Transform::rank) {
    const bool standardize = options.transform == Transform::standardize;
    const bool break_ties = standardize || options.method == Method::lnc;
    return run(problem, wanted, context, [&](const Column& column) {
      return real_values(column, standardize, break_ties, context);
    });
  }
  // Normal scores help in blocks and conditions. In a pair they gain nothing over plain ranks,
  // whose margins can be counted without a search.
  const bool pair = problem.x.numbers.size() <= 1 && problem.y.numbers.size() <= 1 &&
                    problem.z.numbers.empty() && problem.z.labels.groups() == 1;
  if (pair && problem.xyz.groups() == 1 && !is_ksg2(options)) {
    if (!problem.exclusion && problem.pointwise == nullptr)
      return ranked_pair(problem, wanted, context);
    if (suits_strips(problem)) {
      const Spaces<std::int32_t> spaces(problem, rank_scores, context);
      return ksg1(problem, spaces, ranked_pair_distances(problem, wanted, context), context);
    }
  }
  return run(problem, wanted, context, [&](const Column& column) {
    return pair ? rank_scores(column) : normal_scores(column, context);
  });
}

}  // namespace orbitmi
