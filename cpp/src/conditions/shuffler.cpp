#include "conditions/shuffler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace orbitmi {
namespace {

// Lower for the variable whose shuffles are more like the truth.
double difficulty(const Fits& fits) {
  double sum = 0;
  for (const Fit* fit : fits) {
    if (fit->features.empty()) continue;
    sum += 1 + (fit->is_continuous ? fit->spent : 1e9);
  }
  return sum;
}

// The rows whose values are in the order of each row's own trend plus the residual that it gets.
Buffer<Row> with_residuals(const Column& column, const Fit& fit, const Buffer<Row>& source,
                           const Context& context) {
  const Row rows = column.rows();
  if (fit.features.empty()) return Partition(rows).arrange(nullptr, context);
  Buffer<double> sum(rows);
  for (Row row = 0; row < rows; ++row)
    sum[row] = double{fit.trend[row]} + fit.residual[source[row]];
  const Column ranked(sum.data(), rows, 1, Kind::nominal, 0, context);
  Buffer<Row> matched(rows);
  for (Row i = 0; i < rows; ++i) matched[ranked.order()[i]] = column.order()[i];
  return matched;
}

}  // namespace

// A correlation r adds about rows * r^2 to a statistic whose spread grows as sqrt(rows).
Partition level_groups(const Fitted& fitted, Row most, const Context& context) {
  if (is_determined(fitted.x) || is_determined(fitted.y)) {
    const Row rows = fitted.condition->rows;
    return Partition::from_codes(Partition(rows).arrange(nullptr, context), rows, context);
  }
  const double drift = std::sqrt(0.3 / std::sqrt(fitted.condition->rows));
  return Groups(*fitted.condition, fitted.x, fitted.y, most, context, drift).partition(context);
}

Shuffler::Shuffler(const Sample& sample, const Shuffle& shuffle, bool exact, FitCache& cache,
                   const Context& context)
    : sample_(sample), shuffle_(shuffle) {
  if (shuffle.block_size < 1 || shuffle.neighbours < 2 || shuffle.neighbours > kMaxK) {
    throw std::invalid_argument("the block size or number of neighbours is outside the limits");
  }
  const Block given(sample.given, sample.rows(), context);
  if (exact || given.numbers.empty()) {
    strata_ = cross_levels(given.numbers, given.labels, context);
  } else {
    fit(cache, context);
  }
  starts_ = strata_.starts();
  const bool permutes = shuffle.scheme == Scheme::permute;
  arranged_ = strata_.arrange(permutes ? nullptr : sample_.x[0]->order(), context);
  if (shuffle.scheme == Scheme::shift) {
    circle_ = (sample.groups != nullptr ? sample.groups->levels(context) : Partition(sample.rows()))
                  .arrange(nullptr, context);
  }
}

void Shuffler::fit(FitCache& cache, const Context& context) {
  Fitted& fitted = fitted_.emplace(sample_, Timeline(), Columns(), cache, context);
  if (difficulty(fitted.y) < difficulty(fitted.x)) {
    std::swap(fitted.x, fitted.y);
    std::swap(sample_.x, sample_.y);
  }
  moves_residuals_ = std::ranges::all_of(
      fitted.x, [](const Fit* fit) { return fit->is_continuous || fit->features.empty(); });
  // Quantiles within a few rows would be mostly noise.
  const Row usual = shuffle_.scheme == Scheme::permute ? shuffle_.neighbours : 24;
  const Row most = (4 * usual - 1) / 3;
  strata_ = moves_residuals_
                ? Groups(*fitted.condition, fitted.x, fitted.y, most, context).partition(context)
                : level_groups(fitted, most, context);
}

Sample Shuffler::draw(std::size_t number, const Columns& given, const Context& context) const {
  Random random(mix(shuffle_.seed, number));
  Buffer<Row> source = shuffle_.scheme == Scheme::permute  ? permute(random, context)
                       : shuffle_.scheme == Scheme::blocks ? move_blocks(random, context)
                                                           : shift(random);
  if (shuffle_.scheme != Scheme::permute && !moves_residuals_ && strata_.groups() > 1) {
    source = deal_quantiles(source, random, context);
  }
  std::size_t next = 0;
  Sample drawn = sample_.with_x([&](const Column& column) {
    if (!moves_residuals_) return column.take(source, column.kind(), context);
    return column.take(with_residuals(column, *fitted_->x[next++], source, context), column.kind(),
                       context);
  });
  drawn.given = given;
  return drawn.canonical(context);
}

Buffer<Row> Shuffler::permute(Random& random, const Context& context) const {
  const Row rows = strata_.rows();
  Buffer<Row> shuffled(rows);
  std::copy_n(arranged_.data(), rows, shuffled.data());
  for (Row stratum = 0; stratum < strata_.groups(); ++stratum) {
    random.shuffle(&shuffled[starts_[stratum]], strata_.size(stratum), context);
  }
  if (strata_.groups() == 1) return shuffled;
  Buffer<Row> source(rows);
  context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) source[arranged_[i]] = shuffled[i];
  });
  return source;
}

Buffer<Row> Shuffler::move_blocks(Random& random, const Context& context) const {
  const Row rows = strata_.rows();
  const Row size = std::min(shuffle_.block_size, rows);
  std::vector<Row> blocks((rows + size - 1) / size);
  std::iota(blocks.begin(), blocks.end(), Row{0});
  random.shuffle(blocks.data(), static_cast<Row>(blocks.size()), context);
  Buffer<Row> source(rows);
  Row* next = source.data();
  for (const Row block : blocks) {
    for (Row row = block * size; row < std::min(rows, (block + 1) * size); ++row) *next++ = row;
  }
  return source;
}

Buffer<Row> Shuffler::shift(Random& random) const {
  const Row rows = strata_.rows();
  const Row distance = 1 + random.below(rows - 1);
  Buffer<Row> source(rows);
  for (Row i = 0; i < rows; ++i) source[circle_[i]] = circle_[(i + distance) % rows];
  return source;
}

// What moves is x's quantile within its stratum. Each stratum then deals out its own values of x in
// the order of the quantiles that arrived.
Buffer<Row> Shuffler::deal_quantiles(const Buffer<Row>& source, Random& random,
                                     const Context& context) const {
  const Row rows = strata_.rows();
  Buffer<double> quantile(rows);
  for (Row i = 0; i < rows; ++i) {
    const Row stratum = strata_.group_of(arranged_[i]);
    quantile[arranged_[i]] = (i - starts_[stratum] + random.uniform()) / strata_.size(stratum);
  }
  Buffer<double> arrived(rows);
  for (Row row = 0; row < rows; ++row) arrived[row] = quantile[source[row]];
  const Column by_arrival(arrived.data(), rows, 1, Kind::nominal, 0, context);
  const Buffer<Row> receivers = strata_.arrange(by_arrival.order(), context);
  Buffer<Row> dealt(rows);
  for (Row i = 0; i < rows; ++i) dealt[receivers[i]] = arranged_[i];
  return dealt;
}

}  // namespace orbitmi
