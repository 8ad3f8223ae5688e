#include "conditions/proposals.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/random.hpp"

namespace orbitmi {
namespace {

using kernels::Shape;

class Proposer {
 public:
  Proposer(std::vector<Term>& terms, const Design& design, const Dense& residual, int round)
      : terms_(terms), design_(design), random_(round), misfit_(residual.rows()) {
    float sum = 0;
    for (Row row = 0; row < residual.rows(); ++row) {
      misfit_[row] = sum += residual[row] * residual[row];
    }
  }

  // A sharper and a displaced copy of each narrow curve, which lets a jump home in on its place.
  void vary(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      Term term = terms_[i];
      const bool is_kink = term.curve.shape == Shape::cone && term.curve.axes == 1;
      if (term.curve.shape != Shape::step && !is_kink) continue;
      for (int axis = 0; axis < term.curve.axes; ++axis) {
        Term varied = term;
        float& scale = varied.curve.scale[axis];
        scale = std::min(scale * width(0.7, 4), 1e4F);
        terms_.push_back(varied);
        for (const double side : {-1.2, 1.2}) {
          varied.curve.centre[axis] =
              term.curve.centre[axis] +
              static_cast<float>(side * random_.uniform()) / term.curve.scale[axis];
          terms_.push_back(varied);
        }
      }
    }
  }

  void curves_along(std::size_t axis, std::size_t count, double narrowest) {
    for (std::size_t i = 0; i < count; ++i) {
      const Shape shape = i % 4 == 0 ? Shape::cone : i % 4 == 2 ? Shape::bump : Shape::step;
      add(shape, {axis}, {1.0}, shape == Shape::bump ? width(0.15, 2.5) : width(narrowest, 1.5));
    }
  }

  void round_curves(const Axes& axes, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_cone = i % 3 == 0;
      add(is_cone ? Shape::cone : Shape::bump, axes.metric, axes.stretch,
          is_cone ? width(0.3, 1.5) : width(0.4, 3));
    }
  }

  void product(std::initializer_list<std::size_t> axes) {
    Term& term = terms_.emplace_back();
    for (const std::size_t axis : axes) {
      term.curve.scale[term.curve.axes] = 1;
      term.axis[term.curve.axes++] = static_cast<std::uint16_t>(axis);
    }
  }

  // The products of all pairs of coordinates, or of as many as `most` at random.
  void products(std::size_t dims, std::size_t most) {
    const double share = 2.0 * static_cast<double>(most) / static_cast<double>(dims * dims);
    for (std::size_t i = 0; i < dims; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        if (i == j || random_.uniform() < share) product({i, j});
      }
    }
  }

  // What only two of many coordinates do together. The first few are those of the model's products.
  void curves_of_pairs(std::size_t dims, std::size_t count, std::size_t kept) {
    for (std::size_t i = 0; i < kept; ++i) {
      Term term = terms_[i];
      if (term.curve.shape != Shape::product || term.curve.axes != 2) continue;
      if (term.axis[0] == term.axis[1]) continue;
      term.curve.shape = Shape::step;
      for (const float scale : {2.0F, 6.0F}) {
        term.curve.scale[0] = term.curve.scale[1] = scale;
        terms_.push_back(term);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Row first = random_.below(static_cast<Row>(dims));
      const std::size_t second = (first + 1 + random_.below(static_cast<Row>(dims - 1))) % dims;
      const bool is_corner = i % 3 != 0;
      add(is_corner ? Shape::step : Shape::bump, {first, second}, {1.0, 1.0},
          is_corner ? width(0.1, 1.5) : width(0.7, 3));
    }
  }

 private:
  // Small values are likelier, much as on a log scale.
  float width(double least, double most) {
    const double u = random_.uniform();
    return static_cast<float>(least + (most - least) * u * u * (0.3 + 0.7 * u));
  }

  // Centred on a row, which is more likely the worse it is fitted.
  void add(Shape shape, const std::vector<std::size_t>& axes, const std::vector<double>& stretch,
           float width) {
    const auto place = static_cast<float>(random_.uniform() * misfit_.back());
    const auto row = std::ranges::lower_bound(misfit_, place) - misfit_.begin();
    Term& term = terms_.emplace_back();
    term.curve.shape = shape;
    term.curve.axes = static_cast<int>(axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) {
      term.axis[i] = static_cast<std::uint16_t>(axes[i]);
      term.curve.centre[i] = design_.axis(axes[i])[row];
      term.curve.scale[i] = static_cast<float>(stretch[i]) / width;
    }
  }

  std::vector<Term>& terms_;
  const Design& design_;
  Random random_;
  std::vector<float> misfit_;  // cumulative
};

}  // namespace

void propose(std::vector<Term>& terms, const Axes& axes, const Design& design,
             const Dense& residual, int round) {
  Proposer proposer(terms, design, residual, round);
  const std::size_t best = std::min<std::size_t>(terms.size(), 8);
  proposer.vary(best);
  proposer.products(axes.dims, round == 0 ? 480 : 120);
  for (std::size_t axis = 0; axis < axes.curved; ++axis) {
    proposer.curves_along(axis, std::clamp<std::size_t>(64 / axes.curved, 4, 24), 0.01);
    proposer.product({axis, axis, axis});
  }
  for (const std::size_t axis : axes.ridges) {
    proposer.curves_along(axis, 16, 0.05);
    proposer.product({axis, axis});
  }
  if (axes.dims > 1) proposer.curves_of_pairs(axes.dims, 24, best);
  const auto count =
      static_cast<std::size_t>(2 * std::sqrt(residual.rows()) / (round == 0 ? 2 : 1));
  if (axes.metric.size() > 1) proposer.round_curves(axes, std::min<std::size_t>(count, 200));
}

}  // namespace orbitmi
