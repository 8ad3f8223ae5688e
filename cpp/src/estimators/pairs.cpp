// A tile of pairs. Short ranked columns are searched a bundle at a time; every other pair takes the
// ordinary route.
#include "orbitmi/pairs.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "estimators/knn.hpp"
#include "kernels/kernels.hpp"
#include "orbitmi/series.hpp"

namespace orbitmi {
namespace {

using kernels::kBundle;

// A query meets about 2 sqrt(k rows) candidates, so beyond this an index for each pair is cheaper.
constexpr std::size_t kMostRowsTimesK = 8192;
// A bundle with fewer pairs than this wastes too many of its lanes.
constexpr std::size_t kLeastPairs = 5;

bool suits_bundles(const Options& options, Row rows) {
  const auto k = static_cast<std::size_t>(options.k);
  return (options.method == Method::automatic || options.method == Method::ksg1) &&
         options.transform == Transform::rank && options.rows != RowOrder::series &&
         (options.window == 0 || options.window == kAutomaticWindow) && rows >= 5 * k &&
         rows * k <= kMostRowsTimesK;
}

bool is_ranked(const Column& column) {
  return !column.is_label() && column.missing() == 0 && column.level_count() > 1;
}

// One value for each column of a bundle. A vector that straddles cache lines loads at half speed.
struct alignas(64) BundleRow {
  std::array<std::int32_t, kBundle> lanes;
};

// Up to kBundle columns, with the scores of each row side by side.
struct Bundle {
  Bundle(const Columns& all, std::vector<std::size_t> numbers)
      : members(std::move(numbers)), scores(all[0]->rows()) {
    for (std::size_t lane = 0; lane < kBundle; ++lane) {
      const Column& column = *all[members[std::min(lane, members.size() - 1)]];
      for (Row row = 0; row < column.rows(); ++row) scores[row].lanes[lane] = column.scores()[row];
    }
  }

  std::vector<std::size_t> members;
  std::vector<BundleRow> scores;
};

// KSG-1 between one x and the members of any bundle.
class SharedSearch {
 public:
  SharedSearch(const Column& x, const Options& options)
      : x_(x),
        options_(options),
        rows_(x.rows()),
        padding_(rows_ + kernels::kBundlePad),
        along_(rows_ + 2 * padding_, kernels::kFarAbove),
        across_(along_.size()),
        found_(rows_),
        epsilon_(rows_ * kBundle),
        n_x_(rows_),
        n_y_(rows_),
        psi_(rows_ + 1) {
    const Digamma psi;
    for (Row n = 0; n <= rows_; ++n) psi_[n] = psi(n);
    std::fill_n(along_.data(), padding_, kernels::kFarBelow);
    std::copy_n(x.sorted_scores(), rows_, &along_[padding_]);
  }

  void search(const Bundle& bundle) {
    BundleRow* across = &across_[padding_];
    const Row* order = x_.order();
    for (std::size_t i = 0; i < rows_; ++i) across[i] = bundle.scores[order[i]];
    const kernels::BundleView view{rows_, bundle.members.size(), &along_[padding_],
                                   across->lanes.data()};
    kernels::active().bundle_kth_distance(view, options_.k, found_[0].lanes.data());

    std::int32_t* epsilon = epsilon_.data();
    for (std::size_t i = 0, rows = rows_; i < rows; ++i) {
      std::int32_t* of_row = epsilon + order[i];
      const BundleRow& found = found_[i];
      for (std::size_t lane = 0; lane < kBundle; ++lane) of_row[lane * rows] = found.lanes[lane];
    }
  }

  // Rows with k exact copies have a term of another form, twins need another dither, and a series
  // needs a window.
  bool may_serve(const Column& y, const Context& context) const {
    if (options_.rows == RowOrder::automatic && follows_order(x_, context) &&
        follows_order(y, context) && is_series({{&x_}, {&y}, {}}, options_.rows, context)) {
      return false;
    }
    const auto k = static_cast<Row>(options_.k);
    const bool crowded = std::min(x_.largest_level(), y.largest_level()) > k &&
                         std::size_t{x_.largest_level()} * y.largest_level() > k * rows_ / 2;
    return !crowded && y.key() != x_.key();
  }

  // False if the pair turns out to have such rows after all.
  bool estimate(const Column& y, std::size_t lane, Estimate& result) {
    const std::span epsilon(&epsilon_[lane * rows_], rows_);
    if (x_.tied() && y.tied() && std::ranges::min(epsilon) < 1 << (x_.shift() - 1)) return false;
    x_.count_within(x_.scores(), epsilon.data(), rows_, n_x_.data());
    y.count_within(y.scores(), epsilon.data(), rows_, n_y_.data());

    const Nats constant = psi_[options_.k] + psi_[rows_];
    Terms terms;
    terms.add_each(0, rows_, options_.describe_null,
                   [&](std::size_t i) { return constant - psi_[n_x_[i]] - psi_[n_y_[i]]; });
    result.rows = x_.rows();
    result.value = terms.sum() / result.rows;
    if (options_.describe_null && terms.squares() > 0) {
      describe_null(terms, options_.k, !mostly_distinct(x_) && !mostly_distinct(y), result);
    }
    return true;
  }

 private:
  const Column& x_;
  const Options& options_;
  std::size_t rows_;
  std::size_t padding_;
  Buffer<std::int32_t> along_;
  std::vector<BundleRow> across_;
  std::vector<BundleRow> found_;
  Buffer<std::int32_t> epsilon_;  // [lane][row]
  Buffer<Row> n_x_;
  Buffer<Row> n_y_;
  Buffer<Nats> psi_;  // with no call in the loop, its sums stay in registers
};

std::vector<Bundle> bundles_of(const Columns& columns) {
  std::vector<Bundle> bundles;
  std::vector<std::size_t> members;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (is_ranked(*columns[j])) members.push_back(j);
    if (members.size() == kBundle || (j + 1 == columns.size() && !members.empty())) {
      bundles.emplace_back(columns, std::exchange(members, {}));
    }
  }
  return bundles;
}

// Fills the estimates of x's row of the tile that bundles can give, and clears their `left`.
void search_row(const Column& x, const Columns& y, const std::vector<Bundle>& bundles,
                const Options& options, std::uint8_t* left, Estimate* results,
                const Context& context) {
  // Every query in a large level of x would meet the whole level.
  if (!is_ranked(x) || x.largest_level() > x.rows() / 4) return;
  SharedSearch shared(x, options);
  std::vector<std::size_t> lanes;
  for (const Bundle& bundle : bundles) {
    lanes.clear();
    for (std::size_t lane = 0; lane < bundle.members.size(); ++lane) {
      const std::size_t j = bundle.members[lane];
      if (left[j] != 0 && shared.may_serve(*y[j], context)) lanes.push_back(lane);
    }
    context.check();
    if (lanes.size() < kLeastPairs) continue;
    shared.search(bundle);
    for (const std::size_t lane : lanes) {
      const std::size_t j = bundle.members[lane];
      if (shared.estimate(*y[j], lane, results[j])) left[j] = 0;
    }
  }
}

}  // namespace

std::vector<Estimate> pair_estimates(const Columns& x, const Columns& y, const std::uint8_t* wanted,
                                     const Options& options, const Context& context) {
  check(options);
  std::vector<Estimate> results(x.size() * y.size());
  if (results.empty()) return results;
  for (const Columns* columns : {&x, &y}) {
    for (const Column* column : *columns) {
      if (column == nullptr) throw std::invalid_argument("a column is null");
      if (column->rows() != x[0]->rows()) throw std::invalid_argument("columns differ in length");
    }
  }

  const Row rows = x[0]->rows();
  std::vector<std::uint8_t> left(wanted, wanted + results.size());
  if (suits_bundles(options, rows)) {
    const std::vector<Bundle> bundles = bundles_of(y);
    context.sized_for(results.size() * rows).parallel_for(x.size(), [&](std::size_t i) {
      search_row(*x[i], y, bundles, options, &left[i * y.size()], &results[i * y.size()], context);
    });
  }

  std::vector<std::size_t> rest;
  for (std::size_t pair = 0; pair < left.size(); ++pair) {
    if (left[pair] != 0) rest.push_back(pair);
  }
  context.for_each_job(rest.size(), rows, [&](std::size_t job, const Context& inner) {
    const std::size_t pair = rest[job];
    results[pair] = mutual_info({{x[pair / y.size()]}, {y[pair % y.size()]}, {}}, options, inner);
  });
  return results;
}

void write_mid_ranks(const Column& column, double* ranks, const Context& context) {
  const Row* order = column.order();
  context.serial_blocks(column.level_count(), [&](std::size_t first, std::size_t last) {
    for (auto level = static_cast<Row>(first); level < last; ++level) {
      const Row begin = column.level_start(level);
      const Row end = column.level_start(level + 1);
      for (Row i = begin; i < end; ++i) ranks[order[i]] = 0.5 * (begin + end + 1);
    }
  });
  for (Row i = column.rows() - column.missing(); i < column.rows(); ++i) {
    ranks[order[i]] = std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace orbitmi
