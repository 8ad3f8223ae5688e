#include "orbitmi/column.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "kernels/kernels.hpp"
#include "random.hpp"
#include "scatter.hpp"
#include "sort.hpp"

namespace orbitmi {
namespace {

constexpr Row kMostDiscreteLevels = 32;
constexpr Row kWellFilled = 10;

kernels::UntiedScores untied(const Column& column) {
  return {column.rows(), column.shift(), static_cast<std::uint32_t>(column.key())};
}

}  // namespace

Column::Column(const double* values, std::size_t rows, std::ptrdiff_t stride, Kind kind,
               std::uint64_t seed, const Context& context)
    : seed_(seed), requested_(kind) {
  if (rows > kMaxRows) throw std::invalid_argument("a column has more rows than the limit");
  values_ = Buffer<double>(rows);
  context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
    bool finite = true;
    for (std::size_t row = begin; row < end; ++row) {
      const double value = values[static_cast<std::ptrdiff_t>(row) * stride];
      values_[row] = value;
      finite &= std::isfinite(value);
    }
    for (std::size_t row = begin; row < end && !finite; ++row) {
      if (std::isinf(values_[row])) throw std::invalid_argument("a column holds an infinity");
      missing_ += std::isnan(values_[row]) ? 1 : 0;
    }
  });
  order_ = sort_rows(values_, context);
  finish(0, context);
}

Column Column::take(const Buffer<Row>& rows, Kind kind, const Context& context,
                    std::uint64_t salt) const {
  const std::size_t size = rows.size();
  Column taken;
  taken.seed_ = seed_;
  taken.requested_ = kind;
  taken.values_ = Buffer<double>(size);
  taken.order_ = Buffer<Row>(size);

  // A counting sort by our levels. Without ties, a row's level is the whole part of its score.
  const bool by_score = !tied() && !scores_.empty();
  const Partition level_of = by_score ? Partition() : levels(context);
  Buffer<Row> level(size);
  Buffer<Row> next(std::size_t{level_count()} + 1, 0);
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      taken.values_[i] = values_[rows[i]];
      level[i] = by_score ? scores_[rows[i]] >> shift_ : level_of.group_of(rows[i]);
      ++next[level[i]];
    }
  });
  taken.missing_ = next[level_count()];
  Row total = 0;
  for (Row& start : next) total += std::exchange(start, total);
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      Row& place = next[level[i]];
      taken.order_[place & ~kTiedBit] = static_cast<Row>(i) | (place & kTiedBit);
      place = (place + 1) | kTiedBit;
    }
  });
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
  if (tied()) {
    score_tied(context);
  } else {
    score_untied(context);
  }
  scores_ = scatter(sorted_scores_, order_.data(), rows(), context);
}

void Column::find_levels(const Context& context) {
  Row repeats = 0;
  for (const Row entry : order_) repeats += entry >> 31;
  if (repeats == 0 && missing_ == 0) return;

  const Row groups = rows() - repeats;
  level_start_.resize(std::size_t{groups} + 1);
  Buffer<Row> group(rows());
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
  Buffer<Row> rank(rows());
  context.parallel_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) rank[order_[i]] = static_cast<Row>(i);
  });
  return {std::move(rank), std::vector<Row>(rows(), 1), {order_.begin(), order_.end()}};
}

bool Column::has_few_levels() const {
  const Row levels = level_count();
  const Row present = rows() - missing_;
  if (levels <= 2) return levels < present || levels < 2;
  if (levels > kMostDiscreteLevels || levels * levels > present) return false;
  Row in_thin_levels = 0;
  for (Row level = 0; level < levels; ++level) {
    const Row size = level_start(level + 1) - level_start(level);
    if (size < kWellFilled) in_thin_levels += size;
  }
  return in_thin_levels <= present / 10;
}

// Labels are named by their first row, so that their coding does not matter.
std::uint64_t Column::hash_ranks(const Context& context) const {
  std::uint64_t hash = rows();
  context.serial_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    std::uint64_t sum = 0;
    for (std::size_t i = begin; i < end; ++i) {
      const auto row = static_cast<Row>(i);
      if (!tied()) {
        sum += mix(std::uint64_t{order_[i]} << 32 | (is_label() ? order_[i] : row));
      } else {
        const Row level = levels_.group_of(row);
        sum += mix(std::uint64_t{row} << 32 | (is_label() ? levels_.member(level) : level));
      }
    }
    hash += sum;
  });
  return hash;
}

void Column::score_untied(const Context& context) {
  context.parallel_blocks(rows(), [&](std::size_t begin, std::size_t end) {
    kernels::active().untied_scores(untied(*this), static_cast<Row>(begin), static_cast<Row>(end),
                                    sorted_scores_.data() + begin);
  });
}

// The rows of a level are shuffled, then spaced evenly across its dither band from a random
// offset. Each row's dither is uniform, and the scores come out sorted.
void Column::score_tied(const Context& context) {
  // Past about a million rows, half a rank has too few units to order a large level.
  constexpr std::uint64_t kEnoughUnits = 256;
  const std::uint64_t half_rank = std::uint64_t{1} << (shift_ - 1);
  Random random(key_);
  context.serial_blocks(level_count(), [&](std::size_t first, std::size_t last) {
    for (std::size_t level = first; level < last; ++level) {
      const Row begin = level_start_[level];
      const Row size = level_start_[level + 1] - begin;
      if (size > 1) random.shuffle(order_.data() + begin, size, context);
      const std::uint64_t band = std::max(half_rank, std::min(size * half_rank / 8, kEnoughUnits));
      // In 32.32 fixed point.
      const std::uint64_t step = size > 1 ? (band << 32) / size : band << 32;
      std::uint64_t score = ((2 * std::uint64_t{begin} + size) * half_rank - band / 2) << 32;
      score += static_cast<std::uint64_t>(random.uniform() * static_cast<double>(step));
      for (Row i = begin; i < begin + size; ++i, score += step) {
        sorted_scores_[i] = static_cast<std::int32_t>(score >> 32);
      }
    }
  });

  below_rank_ = Buffer<Row>(std::size_t{rows()} + 1, 0);
  for (Row i = 0; i < rows(); ++i) below_rank_[(sorted_scores_[i] >> shift_) + 1] = i + 1;
  Row below = 0;
  for (Row& count : below_rank_) count = below = std::max(below, count);
}

Row Column::count_below(std::int64_t score) const {
  score = std::clamp<std::int64_t>(score, 0, (std::int64_t{rows()} << shift_) - 1);
  const std::size_t rank = score >> shift_;
  Row count = below_rank_[rank];
  Row size = below_rank_[rank + 1] - count;
  for (; size > 1; size -= size / 2) {
    count += sorted_scores_[count + size / 2 - 1] < score ? size / 2 : 0;
  }
  return count + (size & static_cast<Row>(sorted_scores_[std::min(count, rows() - 1)] < score));
}

void Column::count_within(const std::int32_t* centres, const std::int32_t* radii, std::size_t size,
                          Row* counts) const {
  if (!tied()) {
    return kernels::active().untied_count_within(untied(*this), centres, radii, size, counts);
  }
  for (std::size_t i = 0; i < size; ++i) {
    const std::int64_t centre = centres[i];
    counts[i] =
        radii[i] > 0 ? count_below(centre + radii[i]) - count_below(centre - radii[i] + 1) : 0;
  }
}

}  // namespace orbitmi
