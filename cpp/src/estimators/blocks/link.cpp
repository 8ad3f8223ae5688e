#include "estimators/blocks/link.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conditions/basis.hpp"
#include "conditions/stepwise.hpp"

namespace orbitmi::blocks {
namespace {

// Twice the log-likelihood that a term must add.
constexpr double kPrice = 16;

// A function of one side that grows towards a target. Its terms are curves of a few atoms, and
// products of two. An input becomes an atom once a term has used it.
class Summary {
 public:
  Summary(const Terrain& terrain, const Atom& seed, const Frame& frame)
      : side_(terrain.side), known_(terrain.known), frame_(frame), used_(side_.inputs.size()) {
    for (std::size_t i = 0; i < used_.size(); ++i) {
      const float* values = side_.inputs[i].values.data();
      used_[i] = std::equal(values, values + frame.rows, seed.values.data());
    }
    adopt(seed);
  }

  // What is new in the seed's curves, white.
  Features start() const {
    Features curves = copy_of(atoms_[0].curves);
    if (std::ranges::any_of(curves, [&](const Dense& curve) { return fresh(curve).has_value(); })) {
      frame_.deflate(curves, known_);
    }
    return frame_.whiten(curves, 0.02);
  }

  // Refits, and returns the normal scores of what is new in the fit, or 0 if no term is worth its
  // price. Without the scores, the two sides would drift to the far tails, where correlation is
  // highest and few rows are.
  Dense follow(const Dense& other) {
    const Dense target = fresh(other).value_or(other.copy());
    if (terms_.empty()) {
      add_direction(target, nullptr);
      for (const Dense& curve : atoms_[0].curves)
        terms_.push_back({curve.copy(), atoms_[0].source});
      select(target);
    }
    Dense residual = residual_of(target, view(), coefficients(target));
    if (residual.standardize() > 1e-3) {
      look_for_directions(residual);
      propose(residual);
      select(target);
    }
    fitted_ = along(coefficients(target), view(), frame_.rows);
    fitted_.standardize();
    fresh_ = fresh(fitted_);
    return scores_of(fresh_ ? *fresh_ : fitted_, frame_.context);
  }

  // A term that was chosen for its fit takes more of the noise than one that was not.
  double spent() const {
    double spent = 2.0 * static_cast<double>(terms_.size());
    for (std::size_t i = 0; i < atoms_.size(); ++i) {
      const auto uses = [&](const Term& term) { return term.first == i || term.second == i; };
      if (std::ranges::any_of(terms_, uses)) spent += atoms_[i].spent;
    }
    return spent;
  }

  Atom result() const {
    if (fresh_) return {fresh_->copy(), nullptr, spent()};
    const Column* source = terms_[0].source;
    const bool alone = source != nullptr && std::ranges::all_of(terms_, [&](const Term& term) {
                         return term.source == source;
                       });
    return alone ? Atom{fitted_.copy(), source} : Atom{fitted_.copy(), nullptr, spent()};
  }

 private:
  static constexpr std::size_t kNone = -1;
  static constexpr std::size_t kMostAtoms = 12;
  static constexpr std::size_t kMostFactors = 5;  // atoms that enter products
  static constexpr std::size_t kFactorCurves = 5;
  static constexpr std::size_t kMostProposals = 24;
  static constexpr std::size_t kMostTerms = 64;

  struct Curved {
    Features curves;
    const Column* source;
    double spent;
  };
  struct Term {
    Dense values;
    const Column* source = nullptr;
    std::size_t first = 0;  // atoms
    std::size_t second = kNone;
    std::size_t input = kNone;  // one that is not yet an atom
  };
  struct Factor {
    const Dense* values;
    const Column* source;
    std::size_t atom;
    std::size_t input;
  };

  DenseView view() const {
    DenseView view;
    for (const Term& term : terms_) view.push_back(term.values.data());
    return view;
  }

  std::vector<double> coefficients(const Dense& target) {
    const DenseView terms = view();
    if (!gram_) gram_.emplace(cross(terms, terms, frame_.rows, frame_.context), kCollinear);
    return gram_->solve(cross({target.data()}, terms, frame_.rows, frame_.context)[0]);
  }

  // Standardized values less what is known, if that is more than chance. Taking out mere noise
  // would scramble the ranks wherever a summary is flat or tied.
  std::optional<Dense> fresh(const Dense& values) const {
    Dense left = frame_.deflated(values, known_);
    const double deviation = left.standardize();
    const double taken = (1 - deviation * deviation) * frame_.worth;
    if (taken <= chi2_limit(static_cast<double>(known_.size()), 4)) return std::nullopt;
    return left;
  }

  void adopt(const Atom& atom) {
    if (atoms_.size() == kMostAtoms) return;
    atoms_.push_back({curves_of(atom, finest_degree(frame_)), atom.source, atom.spent});
  }

  // The direction in which the target rises, if no one input would do as well. With a weight, the
  // direction whose product with that follows the target.
  bool add_direction(const Dense& target, const Dense* weight) {
    const std::size_t dims = side_.white.size();
    if (dims < 2) return false;
    const Dense weighted = weight == nullptr ? target.copy() : product(target, *weight);
    const Matrix slopes = frame_.covariance({weighted.data()}, view_of(side_.white));
    Atom direction{along({slopes[0], slopes[0] + dims}, view_of(side_.white), frame_.rows), nullptr,
                   static_cast<double>(dims)};
    const double length = direction.values.standardize();
    double closest = 0;
    const auto compare = [&](const Dense& values) {
      const double r = dot(values.data(), direction.values.data(), frame_.rows) / frame_.rows;
      closest = std::max(closest, r * r);
    };
    for (const Atom& input : side_.inputs) compare(input.values);
    for (const Curved& atom : atoms_) compare(atom.curves[0]);
    const double noise = product(weighted, direction.values).mean_square() - length * length;
    if (closest > 0.7 && weight != nullptr) return false;
    if (length * length * (1 - closest) * frame_.worth <= noise * chi2_limit(direction.spent, 4)) {
      return false;
    }
    adopt(direction);
    return true;
  }

  void look_for_directions(const Dense& residual) {
    if (add_direction(residual, nullptr)) return;
    for (std::size_t i = 0; i < std::min<std::size_t>(atoms_.size(), 2); ++i) {
      if (add_direction(residual, atoms_[i].curves.data())) return;
    }
    if (side_.white.size() <= 3) return;
    if (const auto bowl = find_bowl(side_.white, residual, frame_)) adopt(*bowl);
  }

  // Appends the terms that follow the residual most. One product of matrices scores them all.
  void propose(const Dense& residual) {
    std::vector<Factor> lefts{{nullptr, nullptr, kNone, kNone}};
    std::vector<Factor> rights;
    for (std::size_t i = 0; i < atoms_.size(); ++i) {
      for (std::size_t j = 0; j < atoms_[i].curves.size(); ++j) {
        rights.push_back({&atoms_[i].curves[j], atoms_[i].source, i, kNone});
        if (i < kMostFactors && j < kFactorCurves) lefts.push_back(rights.back());
      }
    }
    for (std::size_t i = 0; i < used_.size(); ++i) {
      if (used_[i]) continue;
      rights.push_back({&side_.inputs[i].values, side_.inputs[i].source, kNone, i});
      rights.push_back({&side_.squares[i], side_.inputs[i].source, kNone, i});
    }
    Features weighted;
    for (const Factor& left : lefts) {
      weighted.push_back(left.values ? product(residual, *left.values) : residual.copy());
    }
    DenseView right_view;
    for (const Factor& right : rights) right_view.push_back(right.values->data());
    const Matrix scores = frame_.covariance(view_of(weighted), right_view);

    std::vector<std::pair<double, std::size_t>> best;
    for (std::size_t i = 0; i < lefts.size(); ++i) {
      const double noise = weighted[i].mean_square() / frame_.worth;
      for (std::size_t j = 0; j < rights.size(); ++j) {
        const bool repeated = i > 0 && rights[j].atom <= lefts[i].atom;
        const double chi2 = scores[i][j] * scores[i][j] / noise;
        // Simple terms go first, and may count for more beside the others than alone.
        const double merit = i == 0 ? 3 * chi2 : chi2;
        if (!repeated && merit > kPrice / 2) best.emplace_back(-merit, i * rights.size() + j);
      }
    }
    std::ranges::sort(best);
    best.resize(std::min(best.size(), kMostProposals));
    for (const auto& [merit, cell] : best) {
      const Factor& left = lefts[cell / rights.size()];
      const Factor& right = rights[cell % rights.size()];
      Dense values = left.values ? product(*left.values, *right.values) : right.values->copy();
      values.standardize();
      terms_.push_back({std::move(values), left.values ? nullptr : right.source, left.atom,
                        right.atom, right.input});
    }
  }

  void select(const Dense& target) {
    gram_.reset();
    if (terms_.empty()) return;
    const Price price{0, kPrice * frame_.rows / frame_.worth, kMostTerms};
    std::vector<Term> kept;
    for (const std::size_t pick : select_forward({}, view(), target, price, frame_.context)) {
      const std::size_t input = kept.emplace_back(std::move(terms_[pick])).input;
      if (input == kNone || used_[input] || atoms_.size() == kMostAtoms) continue;
      used_[input] = true;
      adopt(side_.inputs[input]);
    }
    terms_ = std::move(kept);
  }

  const Side& side_;
  const Features& known_;
  const Frame& frame_;
  std::vector<bool> used_;
  std::vector<Curved> atoms_;
  std::vector<Term> terms_;
  std::optional<Cholesky> gram_;  // of the terms
  Dense fitted_;
  std::optional<Dense> fresh_;
};

}  // namespace

std::optional<Link> fit_link(const Seed& seed, const Terrain& x, const Terrain& y,
                             const Frame& frame) {
  constexpr int kMostRounds = 8;
  // In nats.
  constexpr double kProgress = 0.003;
  Summary of_x(x, seed.x, frame);
  Summary of_y(y, seed.y, frame);
  const Features first = of_x.start();
  const Features second = of_y.start();
  const Canonical start(first, second, frame);
  if (start.significant() == 0) return std::nullopt;

  Dense g = scores_of(start.y(0), frame.context);
  double information = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    const Dense f = of_x.follow(g);
    g = of_y.follow(f);
    const double r = dot(f.data(), g.data(), frame.rows) / frame.rows;
    if (!(r > 0)) return std::nullopt;
    const double before = std::exchange(information, -0.5 * std::log(std::max(1 - r * r, 1e-6)));
    if (information < before + std::max(kProgress, kPrice / 2 / frame.worth)) break;
  }
  const double chance = singular_limit(static_cast<std::size_t>(of_x.spent()),
                                       static_cast<std::size_t>(of_y.spent()));
  if (2 * frame.worth * information < chance * chance) return std::nullopt;
  return Link{of_x.result(), of_y.result()};
}

}  // namespace orbitmi::blocks
