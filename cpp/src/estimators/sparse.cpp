#include "estimators/sparse.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "estimators/contingency.hpp"
#include "estimators/knn.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// The estimate of a part that covers some of the rows, added to that of the whole.
void add_part(const Estimate& part, Estimate& whole, int k) {
  const double share = 1.0 * part.rows / whole.rows;
  const double sd = share * part.null_sd;
  whole.value += share * part.value;
  if (sd == 0) return;
  const auto cube = [](double value) { return value * value * value; };
  const double third = whole.null_skew * cube(whole.null_sd) + part.null_skew * cube(sd);
  whole.null_sd = std::hypot(whole.null_sd, sd);
  whole.null_skew = third / cube(whole.null_sd);
  whole.null_is_rough = is_rough(k / (whole.null_skew * whole.null_skew), k);
}

// Ross's estimator for the positions, in y's order, of one class after another.
class ClassTerms {
 public:
  ClassTerms(const Column& y, const Partition& levels, int k) : y_(y), levels_(levels), k_(k) {}

  // `positions` ascend.
  void add_listed(std::span<const Row> positions) {
    const auto size = static_cast<Row>(positions.size());
    if (size == 1) return;
    const Nats own = psi_(y_.rows()) - psi_(size);
    const Row k = std::min(k_, size - 1);
    std::vector<std::int32_t> centres(size);
    std::ranges::transform(positions, centres.begin(), [&](Row i) { return score(i); });
    std::vector<std::int32_t> radii(size, std::numeric_limits<std::int32_t>::max());
    for (Row first = 0; first + k < size; ++first) {
      for (Row i = first; i <= first + k; ++i) {
        radii[i] = std::min(radii[i],
                            std::max(centres[i] - centres[first], centres[first + k] - centres[i]));
      }
    }
    std::vector<Row> counts(size);
    y_.count_within(centres.data(), radii.data(), size, counts.data());
    for_each_level(positions, [&](Row begin, Row end, Row level_size) {
      for (Row i = begin; i < end; ++i) {
        const bool settled = end - begin > k_;
        const Nats term = own + (settled ? psi_(end - begin) - psi_(level_size)
                                         : psi_(k) - psi_(std::max<Row>(counts[i], 1)));
        add(term, 1, settled);
      }
    });
  }

  // The class of all the rows that are not `listed`. Only those near a listed one need a search.
  void add_rest(std::span<const Row> listed, const Context& context) {
    const auto rest = static_cast<Row>(y_.rows() - listed.size());
    const Nats own = psi_(y_.rows()) - psi_(rest);
    Row plain = rest;
    Row searched = 0;  // the rows before this position are done
    Row next = 0;      // the first listed row at or after it
    for_each_level(listed, [&](Row begin, Row end, Row level_size) {
      const Row cell = level_size - (end - begin);
      if (cell > k_) {
        const Nats term = own + psi_(cell) - psi_(level_size);
        add(term, cell, true);
        plain -= cell;
      }
      for (Row i = begin; i < end; ++i) {
        if (i % Context::kBlock == Context::kBlock - 1) context.check();
        if (const auto near = reaching_alone(listed, i)) {
          add(own + psi_(k_) - psi_(k_ + 1), *near, false);
          plain -= *near;
          continue;
        }
        // A row with k others of its class between it and any listed row cannot reach one.
        const Row last = std::min(listed[i] + k_ + 1, y_.rows());
        for (Row at = std::max(searched, listed[i] - std::min(listed[i], k_)); at < last; ++at) {
          while (next < listed.size() && listed[next] < at) ++next;
          if ((next < listed.size() && listed[next] == at) || is_settled(at, listed, next))
            continue;
          const Row within = listed_within(at, listed, next);
          if (within == 0) continue;
          const Nats term = own + psi_(k_) - psi_(k_ + within);
          add(term, 1, false);
          --plain;
        }
        searched = last;
      }
    });
    add(own, plain, false);
  }

  const Terms& terms() const { return terms_; }

 private:
  std::int32_t score(Row position) const { return y_.sorted_scores()[position]; }
  Row level_at(Row position) const {
    return y_.tied() ? levels_.group_of(y_.order()[position]) : position;
  }

  void add(Nats term, Row rows, bool settled) {
    terms_.add(term, rows);
    terms_.add_spread(term, settled ? kCellShare * rows : rows);
  }

  // Calls body(begin, end, the level's size) for each run of positions in one level of y.
  template <class Body>
  void for_each_level(std::span<const Row> positions, const Body& body) const {
    for (Row begin = 0, end = 0; begin < positions.size(); begin = end) {
      const Row level = level_at(positions[begin]);
      const Row stop = y_.level_start(level + 1);
      while (end < positions.size() && positions[end] < stop) ++end;
      body(begin, end, stop - y_.level_start(level));
    }
  }

  // How many rows reach the i-th listed one, if y has no ties and no other is near. A row j places
  // away has 2j - 2 others nearer than it, and perhaps the one that is j places the other way.
  std::optional<Row> reaching_alone(std::span<const Row> listed, Row i) const {
    const Row at = listed[i];
    const Row room = 2 * k_ + 2;
    const Row before = i > 0 ? listed[i - 1] : 0;
    const Row after = i + 1 < listed.size() ? listed[i + 1] : y_.rows();
    if (y_.tied() || at - before < room || after - at < room) return std::nullopt;
    if (k_ % 2 == 0) return k_;
    const auto is_nearer = [&](Row row, Row beyond) {
      return std::abs(score(at) - score(row)) < std::abs(score(beyond) - score(row)) ? 1U : 0U;
    };
    const Row j = (k_ + 1) / 2;
    return k_ - 1 + is_nearer(at + j, at + 2 * j) + is_nearer(at - j, at - 2 * j);
  }

  // Whether more than k unlisted rows share the value at this position.
  bool is_settled(Row position, std::span<const Row> listed, Row next) const {
    if (y_.largest_level() <= k_) return false;
    const Row level = level_at(position);
    const Row begin = y_.level_start(level);
    const Row end = y_.level_start(level + 1);
    if (end - begin <= k_) return false;
    const auto middle = listed.begin() + next;
    const auto inside = std::lower_bound(middle, listed.end(), end) -
                        std::lower_bound(listed.begin(), middle, begin);
    return end - begin - static_cast<Row>(inside) > k_;
  }

  // How many listed rows lie nearer than the k-th unlisted neighbour. `next` is the first above.
  Row listed_within(Row position, std::span<const Row> listed, Row next) const {
    constexpr std::int32_t kFar = std::numeric_limits<std::int32_t>::max();
    const std::int32_t centre = score(position);
    const auto gap = [&](Row other) { return std::abs(score(other) - centre); };
    Row low = position;
    Row high = position;
    Row below = next;
    Row above = next;
    std::int32_t radius = 0;
    for (Row found = 0; found < k_;) {
      const std::int32_t down = low > 0 ? gap(low - 1) : kFar;
      const std::int32_t up = high + 1 < y_.rows() ? gap(high + 1) : kFar;
      radius = std::min(down, up);
      if (down < up) {
        --low;
        below > 0 && listed[below - 1] == low ? --below : ++found;
      } else {
        ++high;
        above < listed.size() && listed[above] == high ? ++above : ++found;
      }
    }
    return static_cast<Row>(std::count_if(listed.begin() + below, listed.begin() + above,
                                          [&](Row other) { return gap(other) < radius; }));
  }

  const Column& y_;
  const Partition& levels_;
  Row k_;
  Digamma psi_;
  Terms terms_;
};

}  // namespace

bool is_sparser(Kind kind, Row largest_level, const Column& other) {
  if (!is_sparse(other.rows(), largest_level)) return false;
  if (!is_sparse(other)) return true;
  // Taken the other way, the numbers' large level would cost a pass over the rows.
  const bool is_label = kind != Kind::continuous;
  return is_label != other.is_label() ? other.is_label() : largest_level > other.largest_level();
}

bool is_plain(const Options& options, Row rows) {
  return options.method == Method::automatic && options.transform == Transform::rank &&
         options.rows != RowOrder::series && rows > 4 * static_cast<Row>(options.k) &&
         (options.window == 0 || options.window == kAutomaticWindow);
}

std::optional<SparsePair> SparsePair::of(const Sample& sample, const Options& options) {
  if (!is_plain(options, sample.rows()) || sample.x.size() != 1 || sample.y.size() != 1 ||
      !sample.given.empty() || sample.groups != nullptr) {
    return std::nullopt;
  }
  const Column* x = sample.x[0];
  const Column* y = sample.y[0];
  if (!is_sparser(x->kind(), x->largest_level(), *y)) std::swap(x, y);
  if (!is_sparser(x->kind(), x->largest_level(), *y)) return std::nullopt;

  SparsePair pair{{levels_of(*x), 0, {}}, y};
  const std::vector<Row>& sizes = pair.x.levels.sizes;
  pair.x.base = static_cast<Row>(std::ranges::max_element(sizes) - sizes.begin());
  for (Row level = 0; level < sizes.size(); ++level) {
    if (level == pair.x.base) continue;
    const Row* first = x->order() + x->level_start(level);
    const auto added = pair.x.rows.insert(pair.x.rows.end(), first, first + sizes[level]);
    std::sort(added, pair.x.rows.end());
  }
  return pair;
}

SparseEstimator::SparseEstimator(const Column& y, const Options& options, const Context& context)
    : y_(y),
      options_(options),
      levels_(y.tied() || y.is_label() ? y.levels(context) : Partition()) {}

// Without ties the whole part of a score is the rank. Within a level the scores rise.
Row SparseEstimator::position_of(Row row) const {
  if (y_.is_label()) return levels_.group_of(row);
  const std::int32_t score = y_.scores()[row];
  if (!y_.tied()) return static_cast<Row>(score >> y_.shift());
  const std::int32_t* sorted = y_.sorted_scores();
  const Row level = levels_.group_of(row);
  auto position = static_cast<Row>(
      std::lower_bound(sorted + y_.level_start(level), sorted + y_.level_start(level + 1), score) -
      sorted);
  while (y_.order()[position] != row) ++position;
  return position;
}

std::vector<Cell> SparseEstimator::cells(const SparseColumn& x) const {
  std::vector<Cell> cells;
  cells.reserve(x.rows.size());
  for (Row level = 0; level < x.levels.sizes.size(); ++level) {
    for (Row i = 0; level != x.base && i < x.levels.sizes[level]; ++i) {
      cells.push_back({level, level_of(x.rows[cells.size()]), 1});
    }
  }
  return cells;
}

// With M for "x is listed", I(x; y) = I(M; y) + P(listed) I(x; y | listed).
Estimate SparseEstimator::estimate(const SparseColumn& x, const Options& options,
                                   const Context& context) const {
  const auto of_labels = y_.is_label() ? &SparseEstimator::of_table : &SparseEstimator::of_classes;
  if (x.levels.kind != Kind::continuous) {
    return (this->*of_labels)(x.levels.sizes, x.base, x.rows, options, context);
  }
  const auto listed = static_cast<Row>(x.rows.size());
  const std::array<Row, 2> sizes{y_.rows() - listed, listed};
  Estimate result = (this->*of_labels)(sizes, 0, x.rows, options, context);
  if (listed <= static_cast<Row>(options.k)) return result;

  std::vector<double> values;
  values.reserve(listed);
  for (Row level = 0; level < x.levels.sizes.size(); ++level) {
    if (level != x.base) values.insert(values.end(), x.levels.sizes[level], level);
  }
  const Column own(values.data(), listed, 1, Kind::continuous, y_.key(), context);
  std::ranges::transform(x.rows, values.begin(), [&](Row row) { return y_.values()[row]; });
  const Column other(values.data(), listed, 1, y_.kind(), y_.key(), context);
  const Sample sample = Sample({{&own}, {&other}, {}}, context).canonical(context);
  add_part(orbitmi::estimate(sample, options, context), result, options.k);
  return result;
}

Estimate SparseEstimator::of_table(std::span<const Row> sizes, Row base, std::span<const Row> rows,
                                   const Options& options, const Context& context) const {
  std::vector<Row> totals(levels_.groups());
  for (Row level = 0; level < totals.size(); ++level) totals[level] = levels_.size(level);
  std::vector<Row> rest = totals;
  std::vector<Row> counts(totals.size());
  std::vector<Cell> cells;
  for (Row level = 0, first = 0; level < sizes.size(); ++level) {
    if (level == base) continue;
    const auto own = rows.subspan(first, sizes[level]);
    first += sizes[level];
    for (const Row row : own) ++counts[levels_.group_of(row)];
    for (const Row row : own) {
      const Row label = levels_.group_of(row);
      if (counts[label] == 0) continue;
      rest[label] -= counts[label];
      cells.push_back({level, label, std::exchange(counts[label], 0)});
    }
  }
  for (Row label = 0; label < rest.size(); ++label) {
    if (rest[label] > 0) cells.push_back({base, label, rest[label]});
  }
  return Contingency(sizes, totals, cells, context).adjusted_information(options.describe_null);
}

Estimate SparseEstimator::of_classes(std::span<const Row> sizes, Row base,
                                     std::span<const Row> rows, const Options& options,
                                     const Context& context) const {
  std::vector<Row> positions(rows.size());
  std::ranges::transform(rows, positions.begin(), [&](Row row) { return position_of(row); });
  std::vector<Row> listed = positions;
  std::ranges::sort(listed);
  ClassTerms classes(y_, levels_, options.k);
  classes.add_rest(listed, context);
  for (Row level = 0, first = 0; level < sizes.size(); ++level) {
    if (level == base) continue;
    const auto own = std::span(sizes.size() == 2 ? listed : positions).subspan(first, sizes[level]);
    first += sizes[level];
    if (sizes.size() > 2) std::ranges::sort(own);
    classes.add_listed(own);
  }
  Estimate result;
  result.rows = y_.rows();
  result.value = classes.terms().sum() / result.rows;
  if (options.describe_null && classes.terms().squares() > 0) {
    describe_null(classes.terms(), options.k, !mostly_distinct(y_), result);
  }
  return result;
}

void SparseEstimator::draw(const SparseColumn& x, const Shuffle& shuffle, double* draws,
                           const Context& context) const {
  Options options = options_;
  options.describe_null = false;
  std::uint64_t key = shuffle.seed;
  for (const Row row : x.rows) key += mix(row);
  context.for_each_job(shuffle.draws, x.rows.size(), [&](std::size_t i, const Context& inner) {
    Random random(mix(key, shuffle.first_draw + i));
    SparseColumn moved = x;
    std::vector<bool> taken(y_.rows());
    for (Row& row : moved.rows) {
      for (row = random.below(y_.rows()); taken[row];) row = random.below(y_.rows());
      taken[row] = true;
    }
    draws[i] = estimate(moved, options, inner).value;
  });
}

}  // namespace orbitmi
