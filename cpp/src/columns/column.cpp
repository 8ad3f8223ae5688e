#include "orbitmi/column.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "columns/levels.hpp"
#include "columns/sort.hpp"
#include "kernels/kernels.hpp"
#include "runtime/random.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

constexpr Row kMostDiscreteLevels = 32;
constexpr Row kWellFilled = 10;

const kernels::ScoreKernels& score_kernels(const Column& column) {
  return column.tied() ? kernels::active().tied : kernels::active().untied;
}

// The order of some ascending `rows` of a column without ties: its own, with the gaps closed.
Buffer<Row> order_of_part(const Column& column, const Buffer<Row>& rows, const Context& context) {
  const auto size = static_cast<Row>(rows.size());
  Buffer<Row> order(size);
  const auto close_gaps = [&, whole = column.order(), out = order.data()](const auto& place_of) {
    Row next = 0;
    context.serial_blocks(column.rows(), [&](std::size_t begin, std::size_t end) {
      Row at = next;
      for (std::size_t i = begin; i < end && at < size; ++i) {
        const Row place = out[at] = place_of(whole[i]);
        at += place < size ? 1 : 0;
      }
      next = at;
    });
  };
  if (size == 0 || rows[size - 1] - rows[0] == size - 1) {
    close_gaps([first = size == 0 ? 0 : rows[0]](Row row) { return row - first; });
  } else {
    Buffer<Row> places(column.rows(), kNoRow);
    for (Row i = 0; i < size; ++i) places[rows[i]] = i;
    close_gaps([&](Row row) { return places[row]; });
  }
  return order;
}

}  // namespace

Column::Column(const double* values, std::size_t rows, std::ptrdiff_t stride, Kind kind,
               std::uint64_t seed, const Context& context)
    : seed_(seed), requested_(kind) {
  if (rows > kMaxRows) throw std::invalid_argument("a column has more rows than the limit");
  values_ = Buffer<double>(rows);
  std::atomic<Row> missing{0};
  context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
    // One more in an exponent of all ones carries into the sign.
    constexpr std::uint64_t kExponent = std::uint64_t{0x7FF} << 52;
    std::uint64_t carries = 0;
    double* own = values_.data();
    for (std::size_t row = begin; row < end; ++row) {
      own[row] = values[static_cast<std::ptrdiff_t>(row) * stride];
      carries |= (std::bit_cast<std::uint64_t>(own[row]) & kExponent) + (std::uint64_t{1} << 52);
    }
    if (carries >> 63 == 0) return;
    Row gaps = 0;
    for (std::size_t row = begin; row < end; ++row) {
      if (std::isinf(values_[row])) throw std::invalid_argument("a column holds an infinity");
      gaps += std::isnan(values_[row]) ? 1 : 0;
    }
    missing += gaps;
  });
  missing_ = missing;
  order_ = sort_rows(values_, missing_ == 0, context);
  finish(0, context);
}

Column Column::take(const Buffer<Row>& rows, Kind kind, const Context& context,
                    std::uint64_t salt) const {
  const std::size_t size = rows.size();
  Column taken;
  taken.seed_ = seed_;
  taken.requested_ = kind;
  taken.values_ = Buffer<double>(size);

  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) taken.values_[i] = values_[rows[i]];
  });

  if (!tied() && std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end()) {
    taken.order_ = order_of_part(*this, rows, context);
  } else {
    // A counting sort by our levels. Without ties, a row's level is the whole part of its score.
    const bool by_score = !tied() && !scores_.empty();
    const Partition level_of = by_score ? Partition() : levels(context);
    Buffer<Row> level(size);
    context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i)
        level[i] = by_score ? scores_[rows[i]] >> shift_ : level_of.group_of(rows[i]);
    });
    if (missing_ > 0) {
      taken.missing_ = static_cast<Row>(std::count(level.begin(), level.end(), level_count()));
    }
    taken.order_ = sort_codes(level, std::size_t{level_count()} + 1, context);
  }
  taken.finish(salt, context);
  return taken;
}

void Column::finish(std::uint64_t salt, const Context& context) {
  find_levels(context);
  kind_ = requested_;
  if (kind_ == Kind::automatic) kind_ = has_few_levels() ? Kind::discrete : Kind::continuous;
  if (missing_ > 0 || rows() == 0) return;
  key_ = mix(hash_ranks(context), mix(seed_, salt));
  if (is_label()) return;

  while (std::uint64_t{rows()} << (shift_ + 1) <= kernels::kScoreLimit) ++shift_;
  sorted_scores_ = Buffer<std::int32_t>(rows());
  if (tied()) shuffle_ties(context);
  context.parallel_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    score_kernels(*this).write(ranks(), static_cast<Row>(begin), static_cast<Row>(end),
                               sorted_scores_.data() + begin);
  });
  scores_ = scatter(sorted_scores_, order_.data(), rows(), context);
}

void Column::find_levels(const Context& context) {
  std::atomic<Row> repeats{0};
  context.parallel_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    Row count = 0;
    for (std::size_t i = begin; i < end; ++i) count += order_[i] >> 31;
    repeats += count;
  });
  if (repeats == 0 && missing_ == 0) return;

  const Row groups = rows() - repeats;
  level_start_.resize(std::size_t{groups} + 1);
  Buffer<Row> group = scatter_target<Row>(rows(), context);
  Row found = 0;
  context.serial_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    Row count = found;
    for (std::size_t i = begin; i < end; ++i) {
      level_start_[count] = static_cast<Row>(i);  // stands only if a level does start here
      count += 1 - (order_[i] >> 31);
      order_[i] &= ~kTiedBit;
      group[order_[i]] = count - 1;
    }
    found = count;
  });
  level_start_[groups] = rows();

  std::vector<Row> size(groups);
  std::vector<Row> member(groups);
  for (Row level = 0; level < groups; ++level) {
    size[level] = level_start_[level + 1] - level_start_[level];
    member[level] = order_[level_start_[level]];
    if (level < level_count()) largest_level_ = std::max(largest_level_, size[level]);
  }
  levels_ = Partition(std::move(group), std::move(size), std::move(member));
}

Row Column::level_count() const {
  return tied() ? static_cast<Row>(level_start_.size()) - (missing_ > 0 ? 2 : 1) : rows();
}

Partition Column::levels(const Context& context) const {
  if (tied()) return levels_;
  return {invert(order(), rows(), context),
          std::vector<Row>(rows(), 1),
          {order_.begin(), order_.end()}};
}

ValueCounts levels_of(const Column& column) {
  ValueCounts levels{{}, {}, column.kind()};
  levels.values.reserve(column.level_count());
  levels.sizes.reserve(column.level_count());
  for (Row level = 0; level < column.level_count(); ++level) {
    levels.values.push_back(column.ranked_value(column.level_start(level)));
    levels.sizes.push_back(column.level_start(level + 1) - column.level_start(level));
  }
  return levels;
}

bool are_few_levels(std::span<const Row> sizes) {
  const std::size_t levels = sizes.size();
  if (levels > kMostDiscreteLevels) return false;
  const Row present = std::accumulate(sizes.begin(), sizes.end(), Row{0});
  if (levels <= 2) return levels < present || levels < 2;
  Row in_thin_levels = 0;
  for (const Row size : sizes) in_thin_levels += size < kWellFilled ? size : 0;
  return levels * levels <= present && in_thin_levels <= present / 10;
}

bool Column::has_few_levels() const {
  return level_count() <= kMostDiscreteLevels && are_few_levels(levels_of(*this).sizes);
}

// Labels are named by their first row, so that their coding does not matter.
std::uint64_t Column::hash_ranks(const Context& context) const {
  std::atomic<std::uint64_t> hash{rows()};
  context.parallel_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    if (!tied() && !is_label()) {
      hash += kernels::active().hash_order(order(), static_cast<Row>(begin), static_cast<Row>(end));
      return;
    }
    std::uint64_t sum = 0;
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      const Row level = tied() ? levels_.group_of(row) : row;
      sum += mix(std::uint64_t{row} << 32 | (is_label() && tied() ? levels_.member(level) : level));
    }
    hash += sum;
  });
  return hash;
}

// Scores rise within a level, so a random order makes each row's dither uniform.
void Column::shuffle_ties(const Context& context) {
  level_at_ = scatter_target<Row>(rows(), context);
  Random random(key_);
  Row level = 0;
  context.serial_blocks(rows(), [&](std::size_t, std::size_t end) {
    for (; level_start_[level] < end; ++level) {
      const Row begin = level_start_[level];
      const Row size = level_start_[level + 1] - begin;
      if (size > 1) random.shuffle(order_.data() + begin, size, context);
      std::fill_n(level_at_.data() + begin, size, level);
    }
  });
}

kernels::Ranks Column::ranks() const {
  return {rows(), shift_, static_cast<std::uint32_t>(key_), level_at_.data(), level_start_.data()};
}

void Column::count_within(const std::int32_t* centres, const std::int32_t* radii, std::size_t size,
                          Row* counts) const {
  score_kernels(*this).count_within(ranks(), centres, radii, size, counts);
}

}  // namespace orbitmi
