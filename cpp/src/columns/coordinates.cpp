#include "columns/coordinates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/immortal.hpp"

namespace orbitmi {
namespace {

// The normal quantile function of a tail probability in [2^-31, 1/2], interpolated between 64
// knots to each power of two. Unlike a rational approximation it is monotone to the last bit,
// which the presorted tree relies on. It is within 2e-5 of the true quantile.
class NormalTail {
 public:
  NormalTail() {
    double z = 6.2;
    for (std::uint64_t knot = 0; knot <= index(bits_of(0.5)) + 1; ++knot) {
      const std::uint64_t bits = bits_of(kLeast) + (knot << kFractionBits);
      const auto tail = std::bit_cast<double>(bits);
      for (int step = 0; step < (knot == 0 ? 12 : 3); ++step) {  // Newton's method
        const double density = std::exp(-0.5 * z * z) / std::sqrt(2 * std::numbers::pi);
        z += (0.5 * std::erfc(z / std::numbers::sqrt2) - tail) / density;
      }
      knots_.push_back(std::llround(z * kNormalUnit));
    }
  }

  std::int32_t operator()(double tail) const {
    const std::uint64_t bits = bits_of(tail);
    const std::int64_t* knot = knots_.data() + index(bits);
    const auto fraction = static_cast<std::int64_t>((bits >> (kFractionBits - 32)) & 0xFFFFFFFFU);
    return static_cast<std::int32_t>(knot[0] - (((knot[0] - knot[1]) * fraction) >> 32));
  }

  // For a probability on either side.
  double of(double probability) const {
    const double size = (*this)(std::min(probability, 1 - probability)) * (1 / kNormalUnit);
    return probability < 0.5 ? -size : size;
  }

 private:
  static constexpr double kLeast = 0x1p-31;
  static constexpr int kFractionBits = 52 - 6;

  static std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }
  static std::uint64_t index(std::uint64_t bits) {
    return (bits - bits_of(kLeast)) >> kFractionBits;
  }

  std::vector<std::int64_t> knots_;
};

const NormalTail& normal_tail() {
  static const NormalTail& table = immortal(NormalTail());
  return table;
}

Buffer<std::int32_t> normal_quantiles(const Column& column, const Context& context) {
  const NormalTail& quantile = normal_tail();
  const std::int64_t range = std::int64_t{column.rows()} << column.shift();
  const double unit = 0.5 / static_cast<double>(range);
  const std::int32_t* scores = column.scores();
  Buffer<std::int32_t> normal(column.rows());
  context.parallel_blocks(column.rows(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::int64_t from_middle = 2 * std::int64_t{scores[row]} + 1 - range;
      const auto sign = static_cast<std::int32_t>(from_middle >> 63);
      const std::int32_t size = quantile(static_cast<double>(range - std::abs(from_middle)) * unit);
      normal[row] = (size ^ sign) - sign;
    }
  });
  return normal;
}

void separate_ties(const Column& column, Buffer<double>& values, const Context& context) {
  const Row* order = column.order();
  const Row levels = column.level_count();
  std::vector<double> at(levels);
  for (Row level = 0; level < levels; ++level) at[level] = values[order[column.level_start(level)]];
  const double unit = std::ldexp(1.0, -column.shift());
  context.parallel_blocks(levels, [&](std::size_t first, std::size_t last) {
    for (auto level = static_cast<Row>(first); level < last; ++level) {
      const double gap = std::min(level > 0 ? at[level] - at[level - 1] : HUGE_VAL,
                                  level + 1 < levels ? at[level + 1] - at[level] : HUGE_VAL);
      const Row begin = column.level_start(level);
      const Row end = column.level_start(level + 1);
      for (Row i = begin; i < end && std::isfinite(gap); ++i) {
        const double dither = column.sorted_scores()[i] * unit - 0.5 * (begin + end);
        values[order[i]] += 1e-6 * gap * dither;
      }
    }
  });
}

}  // namespace

Coordinate<std::int32_t> rank_scores(const Column& column) {
  return {&column, {}, column.scores()};
}

Coordinate<std::int32_t> normal_scores(const Column& column, const Context& context) {
  const auto find = [&] { return normal_quantiles(column, context); };
  return {&column, {}, column.memos().normal_scores.get(find).data()};
}

double normal_quantile(double probability) { return normal_tail().of(probability); }

template <class T>
void write_mid_scores(const Column& column, double spare, T* scores, const Context& context) {
  const double unit = 0.5 / (column.rows() - column.missing() + spare);
  const Row* order = column.order();
  const NormalTail& quantile = normal_tail();
  context.parallel_blocks(column.level_count(), [&](std::size_t first, std::size_t last) {
    for (auto level = static_cast<Row>(first); level < last; ++level) {
      const Row begin = column.level_start(level);
      const Row end = column.level_start(level + 1);
      const auto score = static_cast<T>(quantile.of((begin + end + spare) * unit));
      for (Row i = begin; i < end; ++i) scores[order[i]] = score;
    }
  });
}
template void write_mid_scores(const Column&, double, float*, const Context&);
template void write_mid_scores(const Column&, double, double*, const Context&);

double unit_scale(double low, double high) {
  const double largest = std::max(-low, high);
  return largest > 0 ? std::ldexp(1.0, -std::max(std::ilogb(largest) + 1, -1000)) : 1;
}

Coordinate<double> real_values(const Column& column, bool standardize, bool break_ties,
                               const Context& context) {
  break_ties = break_ties && column.tied();
  if (!standardize && !break_ties) return {&column, {}, column.values()};

  // Centring leaves the low bits free for the dither.
  const Row rows = column.rows();
  const double scale = unit_scale(column.ranked_value(0), column.ranked_value(rows - 1));
  const double median = column.ranked_value(rows / 2) * scale;
  Buffer<double> values(rows);
  double sum = 0;
  double squares = 0;
  for (Row row = 0; row < rows; ++row) {
    values[row] = column.values()[row] * scale - median;
    sum += values[row];
    squares += values[row] * values[row];
  }
  const double sd = std::sqrt((squares - sum * sum / rows) / rows);
  const double divisor = standardize && sd > 0 ? sd : scale;
  constexpr double kLargest = std::numeric_limits<double>::max() / 2;
  for (double& value : values) value = std::clamp(value / divisor, -kLargest, kLargest);
  if (break_ties) separate_ties(column, values, context);
  const double* data = values.data();
  return {&column, std::move(values), data};
}

}  // namespace orbitmi
