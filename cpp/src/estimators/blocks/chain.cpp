#include "estimators/blocks/chain.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <numeric>
#include <utility>

#include "estimators/blocks/link.hpp"
#include "estimators/copula.hpp"

namespace orbitmi::blocks {
namespace {

// A summary as a column, with a few curves by which to tell whether it is related to another.
struct Variate {
  const Column* column;
  Features curves;
};

// One side's summaries so far.
class Summaries {
 public:
  Summaries(const Side& side, const Frame& frame)
      : side_(side), frame_(frame), unexplained_(copy_of(side.white)), rest_(copy_of(side.white)) {}

  // The directions of the side that they leave mostly unexplained, white.
  const Features& rest() const { return rest_; }
  const Columns& columns() const { return columns_; }

  bool explain(const Atom& atom) const {
    return frame_.deflated(atom.values, known_).mean_square() < 0.1;
  }

  // A link may use again what one side has given, so long as the other side's summary is new.
  Terrain terrain(bool again) const { return {side_, again ? nothing_ : known_}; }

  // Later summaries keep clear of this one, whether or not it is kept.
  Variate pass(const Atom& summary) {
    constexpr std::size_t kDegree = 6;
    const Column* column = summary.source;
    if (column == nullptr) column = &owned_.emplace_back(column_of(summary.values, frame_.context));
    const bool unordered = column->kind() == Kind::nominal;
    Features curves = curves_of(
        {unordered ? summary.values.copy() : standard_scores(*column, frame_.context)}, kDegree);
    Variate variate{column, frame_.whiten(curves, 0.02)};

    curves.push_back(summary.values.copy());
    for (const Atom& input : side_.inputs) {
      if (unordered && input.source == column) curves.push_back(input.values.copy());
    }
    frame_.deflate(curves, known_);
    Features added = frame_.whiten(curves, 1e-3);
    frame_.deflate(unexplained_, added);
    rest_ = frame_.whiten(unexplained_, 0.1);
    std::ranges::move(added, std::back_inserter(known_));
    return variate;
  }

  void keep(Variate variate) {
    if (has(variate)) return;
    columns_.push_back(variate.column);
    kept_.push_back(std::move(variate));
  }

  bool has(const Variate& variate) const {
    return std::ranges::find(columns_, variate.column) != columns_.end();
  }

  // Those that the variate depends on, most first.
  Columns related(const Variate& variate) const {
    std::vector<std::pair<double, std::size_t>> found;
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      const Matrix r = frame_.covariance(view_of(variate.curves), view_of(kept_[i].curves));
      const std::size_t cells = r.rows() * r.columns();
      const double chi2 = frame_.worth * std::inner_product(r[0], r[0] + cells, r[0], 0.0);
      if (chi2 > chi2_limit(static_cast<double>(cells), 3.5)) found.emplace_back(-chi2, i);
    }
    std::ranges::sort(found);
    Columns columns;
    for (const auto& [chi2, i] : found) columns.push_back(columns_[i]);
    return columns;
  }

 private:
  const Side& side_;
  const Frame& frame_;
  Features nothing_;
  Features known_;
  Features unexplained_;
  Features rest_;
  std::deque<Column> owned_;
  std::vector<Variate> kept_;
  Columns columns_;
};

class Chain {
 public:
  Chain(const Side& x, const Side& y, const Neighbours& neighbours, const Frame& frame)
      : x_side_(x),
        y_side_(y),
        x_(x, frame),
        y_(y, frame),
        neighbours_(neighbours),
        frame_(frame) {}

  double sum(std::vector<Seed> seeds) {
    constexpr int kMostLinks = 24;
    constexpr int kMostBarren = 16;
    constexpr int kMostRedundant = 2;
    auto next = seeds.begin();
    std::optional<Seed> line = straight_seed();
    for (int links = 0, barren = 0; links < kMostLinks && redundant_ < kMostRedundant;) {
      const bool curved = next != seeds.end() && barren < kMostBarren &&
                          (!line || next->strength >= line->strength);
      if (!curved && !line) break;
      if (grow(curved ? *next++ : *line, !curved)) {
        ++links;
        line = straight_seed();
      } else if (curved) {
        ++barren;
      } else {
        line.reset();
      }
    }
    // Where links repeat each other, so may the strong ones that are left.
    const Canonical rest(x_.rest(), y_.rest(), frame_);
    return total_ + (redundant_ > 0 && rest.significant() > 0 ? 0 : rest.information());
  }

 private:
  // Once a side is used up, the other's rest may still tell about its curves.
  std::optional<Seed> straight_seed() const {
    const auto whole = [&](const Side& side) {
      Features all = copy_of(side.white);
      for (const Dense& square : side.squares) all.push_back(square.copy());
      return frame_.whiten(all, 0.02);
    };
    const Features x_whole = x_.rest().empty() ? whole(x_side_) : Features();
    const Features y_whole = y_.rest().empty() ? whole(y_side_) : Features();
    if (!x_whole.empty() && !y_whole.empty()) return std::nullopt;
    const Features& x = x_whole.empty() ? x_.rest() : x_whole;
    const Features& y = y_whole.empty() ? y_.rest() : y_whole;
    const Canonical pairs(x, y, frame_);
    if (pairs.significant() == 0) return std::nullopt;
    const auto atom = [](const Side& side, Dense values) {
      const Column* only = side.inputs.back().source;  // null where there is a radius
      return Atom{std::move(values), only, static_cast<double>(side.white.size())};
    };
    return Seed{atom(x_side_, pairs.x(0)), atom(y_side_, pairs.y(0)),
                pairs.correlation(0) * pairs.correlation(0)};
  }

  // A seed that is `certain` stands as it is where no fit to it does.
  bool grow(const Seed& seed, bool certain) {
    const bool x_again = x_.rest().empty() || x_.explain(seed.x);
    const bool y_again = y_.rest().empty() || y_.explain(seed.y);
    if (x_again && y_again) return false;
    auto link = fit_link(seed, x_.terrain(x_again), y_.terrain(y_again), frame_);
    if (!link && certain && !x_again && !y_again) link = Link{seed.x.copy(), seed.y.copy()};
    if (!link) return false;
    Variate f = x_.pass(link->x);
    Variate g = y_.pass(link->y);
    // A fit to noise gives half a nat for each degree of freedom, over the rows.
    const double fitted = (link->x.spent + link->y.spent) / (2 * frame_.worth);
    const Gain gain = gain_of(f, g);
    if (gain.repeats && gain.value - fitted < 1.5 / std::sqrt(frame_.worth)) {
      ++redundant_;
      return true;
    }
    total_ += gain.value - fitted;
    fitted_ += fitted;
    x_.keep(std::move(f));
    y_.keep(std::move(g));
    return true;
  }

  struct Gain {
    double value;
    bool repeats;  // whether both summaries depend on earlier ones
  };

  Gain gain_of(const Variate& f, const Variate& g) const {
    constexpr std::size_t kMostJoint = 6;
    const double alone = neighbours_({f.column}, {g.column});
    const Columns near_f = x_.related(f);
    const Columns near_g = y_.related(g);
    if ((near_f.empty() || near_g.empty()) && !x_.has(f) && !y_.has(g)) return {alone, false};

    double overlap = alone;
    if (!x_.has(f)) overlap = overlap_of(f, near_f, overlap);
    if (!y_.has(g)) overlap = overlap_of(g, near_g, overlap);
    Columns all_f = x_.columns();
    Columns all_g = y_.columns();
    if (!x_.has(f)) all_f.push_back(f.column);
    if (!y_.has(g)) all_g.push_back(g.column);
    if (all_f.size() + all_g.size() > kMostJoint) return {alone - overlap, true};
    return {std::max(alone - overlap, neighbours_(all_f, all_g) - fitted_ - total_), true};
  }

  // I(variate; related) up to `most`, a few columns at a time.
  double overlap_of(const Variate& variate, const Columns& related, double most) const {
    constexpr std::ptrdiff_t kTogether = 3;
    double overlap = 0;
    for (auto first = related.begin(); first != related.end() && overlap < most;) {
      const auto last = first + std::min(kTogether, related.end() - first);
      overlap += std::max(neighbours_({variate.column}, {first, last}), 0.0);
      first = last;
    }
    return std::min(overlap, most);
  }

  const Side& x_side_;
  const Side& y_side_;
  Summaries x_;
  Summaries y_;
  const Neighbours& neighbours_;
  const Frame& frame_;
  double total_ = 0;
  double fitted_ = 0;  // already taken off the total
  int redundant_ = 0;
};

}  // namespace

double sum_links(const Side& x, const Side& y, std::vector<Seed> seeds,
                 const Neighbours& neighbours, const Frame& frame) {
  return Chain(x, y, neighbours, frame).sum(std::move(seeds));
}

}  // namespace orbitmi::blocks
