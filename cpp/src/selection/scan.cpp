// Quick looks at many columns, each one pass over their codes.
#include <algorithm>
#include <cmath>

#include "estimators/terms.hpp"
#include "selection/sums.hpp"

namespace orbitmi::selection {
namespace {

// Added to a bin's curvature, so that one row of a rare class cannot make it stand out.
constexpr float kRidge = 1;
constexpr int kScanShift = Binned::kCoarseShift;
constexpr std::size_t kScanBins = 256 >> kScanShift;

template <class Measure>
std::vector<double> for_each_column(const BinnedColumns& columns, std::size_t rows,
                                    const Context& context, const Measure& measure) {
  check_rows(columns, rows);
  std::vector<double> results(columns.size());
  const std::size_t chunk = Context::kBlock / (rows + 1) + 1;
  const std::size_t chunks = (columns.size() + chunk - 1) / chunk;
  context.sized_for(columns.size() * rows / 64).parallel_for(chunks, [&](std::size_t part) {
    for (std::size_t i = part * chunk; i < std::min((part + 1) * chunk, columns.size()); ++i)
      results[i] = measure(i);
  });
  return results;
}

std::size_t rows_of(Slopes slopes) {
  if (slopes.width == 0 || slopes.values.size() % (2 * slopes.width) != 0)
    throw std::invalid_argument("slopes need a gradient and a curvature for each output");
  return slopes.values.size() / (2 * slopes.width);
}

// A score statistic, summed over effects.
struct Statistic {
  double chi2 = 0;
  double df = 0;

  void add(float gradient, float curvature) {
    const float inverse = 1 / (curvature + kRidge);
    chi2 += gradient * gradient * inverse;
    df += curvature * inverse;
  }

  void add_bins(std::span<const float> sums, std::size_t width) {
    for (std::size_t bin = 0; bin < sums.size(); bin += 2 * width)
      for (std::size_t i = bin; i < bin + width; ++i)
        if (sums[i + width] > 0) add(sums[i], sums[i + width]);
  }

  // The log of the likelihood ratio for normal effects of the likeliest variance. Unlike chi2
  // itself, it compares across degrees of freedom.
  double promise() const {
    const double effects = std::max(df, 1.0);
    return chi2 <= effects ? 0 : (chi2 - effects - effects * std::log(chi2 / effects)) / 2;
  }
};

// The best of a line, a step, and tables of 4, 8 and 30 bins, each beside the missing rows.
double number_promise(const Binned& column, const std::vector<float>& sums, std::size_t width) {
  constexpr std::size_t kBins = Binned::kSteps >> kScanShift;
  constexpr double kCostOfChoosingAStep = 2;
  const std::size_t stride = 2 * width;
  std::vector<float> below((kBins + 1) * stride);
  std::array<float, kBins + 1> mass{};
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    for (std::size_t i = bin * stride; i < (bin + 1) * stride; ++i)
      below[i + stride] = below[i] + sums[i];
    for (std::size_t i = width; i < stride; ++i) mass[bin + 1] += below[(bin + 1) * stride + i];
  }
  const float* total = &below[kBins * stride];
  Statistic gaps;
  gaps.add_bins(std::span(sums).last(stride), width);

  Statistic all;
  all.add_bins(sums, width);
  double best = all.promise();
  for (const float parts : {4.0F, 8.0F}) {
    Statistic table = gaps;
    std::size_t start = 0;
    for (std::size_t end = 1; end <= kBins; ++end) {
      if (end < kBins && (mass[end] - mass[start]) * parts < 0.85F * mass[kBins]) continue;
      const float* from = &below[start * stride];
      const float* to = &below[end * stride];
      for (std::size_t i = 0; i < width; ++i)
        table.add(to[i] - from[i], to[width + i] - from[width + i]);
      start = end;
    }
    best = std::max(best, table.promise());
  }

  Statistic step = gaps;
  for (std::size_t cut = 1; cut < kBins; ++cut) {
    if (mass[cut] == mass[cut - 1]) continue;
    Statistic sides = gaps;
    const float* left = &below[cut * stride];
    for (std::size_t i = 0; i < width; ++i) {
      sides.add(left[i], left[width + i]);
      sides.add(total[i] - left[i], total[width + i] - left[width + i]);
    }
    if (sides.chi2 > step.chi2) step = sides;
  }
  step.df -= width;
  best = std::max(best, step.promise() - kCostOfChoosingAStep);

  Statistic line = gaps;
  for (std::size_t i = 0; i < width; ++i) {
    float gradient = 0;
    float curvature = 0;
    for (std::size_t bin = 0; bin < kBins; ++bin) {
      const float score = column.coarse_score[bin];
      gradient += score * sums[bin * stride + i];
      curvature += score * score * sums[bin * stride + width + i];
    }
    line.add(gradient, curvature);
  }
  return std::max(best, line.promise());
}

// One bit for each of `rows`: in which half of the column it lies.
void pack_halves(const Binned& column, const std::vector<Row>& rows, std::uint64_t* words) {
  for (std::size_t i = 0; i < rows.size(); ++i)
    words[i / 64] |= std::uint64_t{column.upper[column.cell[column.code[rows[i]]]]} << (i % 64);
}

// Without a popcount instruction, which the baseline lacks, but in a form that vectorises.
std::uint64_t differing_bits(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
  constexpr std::uint64_t kBytes = 0x0101010101010101ULL;
  constexpr std::size_t kWordsThatBytesHold = 30;
  std::uint64_t count = 0;
  for (std::size_t begin = 0; begin < words; begin += kWordsThatBytesHold) {
    std::uint64_t sums = 0;
    for (std::size_t i = begin; i < std::min(words, begin + kWordsThatBytesHold); ++i) {
      std::uint64_t bits = a[i] ^ b[i];
      bits -= (bits >> 1) & (0x55 * kBytes);
      bits = (bits & (0x33 * kBytes)) + ((bits >> 2) & (0x33 * kBytes));
      sums += (bits + (bits >> 4)) & (0x0F * kBytes);
    }
    sums = (sums & 0x00FF00FF00FF00FFULL) + ((sums >> 8) & 0x00FF00FF00FF00FFULL);
    count += (sums * 0x0001000100010001ULL) >> 48;
  }
  return count;
}

}  // namespace

std::vector<double> promise(const BinnedColumns& columns, Slopes slopes, const Context& context) {
  return for_each_column(columns, rows_of(slopes), context, [&](std::size_t i) {
    const Binned& column = *columns[i];
    const std::uint16_t* code = column.code.data();
    if (!column.nominal) {
      const auto bin_of = [code](std::size_t row) { return code[row] >> kScanShift; };
      return number_promise(column, sum_by(slopes, kScanBins, bin_of), slopes.width);
    }
    Statistic table;
    table.add_bins(sum_by(slopes, column.cell.size(), [code](auto row) { return code[row]; }),
                   slopes.width);
    table.df -= slopes.width;
    return table.promise();
  });
}

std::vector<double> joint_promise(const BinnedColumns& columns, const BinnedColumns& partners,
                                  Slopes slopes, const Context& context) {
  if (partners.size() != columns.size()) throw std::invalid_argument("each column needs a partner");
  check_rows(partners, rows_of(slopes));
  return for_each_column(columns, rows_of(slopes), context, [&](std::size_t i) {
    const auto cell_of = [a = columns[i]->code.data(), a_cell = columns[i]->cell.data(),
                          b = partners[i]->code.data(),
                          b_cell = partners[i]->cell.data()](std::size_t row) {
      return a_cell[a[row]] * Binned::kCells + b_cell[b[row]];
    };
    Statistic table;
    table.add_bins(sum_by(slopes, Binned::kCells * Binned::kCells, cell_of), slopes.width);
    return table.promise();
  });
}

std::vector<double> products(const BinnedColumns& columns, std::span<const float> weights,
                             const Context& context) {
  return for_each_column(columns, weights.size(), context, [&](std::size_t i) {
    const Binned& column = *columns[i];
    return lane_sum(weights.size(),
                    [&](std::size_t row) { return column.score[column.code[row]] * weights[row]; });
  });
}

std::vector<Partner> parity_partners(const BinnedColumns& columns, std::span<const float> signs,
                                     const Context& context) {
  check_rows(columns, signs.size());
  std::vector<Row> positive;
  std::vector<Row> negative;
  for (Row row = 0; row < signs.size(); ++row)
    if (signs[row] != 0) (signs[row] > 0 ? positive : negative).push_back(row);
  std::vector<Partner> partners(columns.size());
  if (positive.empty() || negative.empty()) return partners;

  const std::size_t split = (positive.size() + 63) / 64;
  const std::size_t words = split + (negative.size() + 63) / 64;
  std::vector<std::uint64_t> bits(columns.size() * words);
  const Context team = context.team_for(columns.size() * columns.size() * words / 64);
  team.parallel_for(columns.size(), [&](std::size_t i) {
    pack_halves(*columns[i], positive, &bits[i * words]);
    pack_halves(*columns[i], negative, &bits[i * words + split]);
  });
  const double m = positive.size();
  const double n = negative.size();
  // Each pair is met once, by the later of its columns.
  team.parallel_for(columns.size(), [&](std::size_t i) {
    const std::uint64_t* a = &bits[i * words];
    Partner best;
    for (std::size_t other = 0; other < i; ++other) {
      const std::uint64_t* b = &bits[other * words];
      const auto in_m = static_cast<std::int64_t>(differing_bits(a, b, split));
      const auto in_n =
          static_cast<std::int64_t>(differing_bits(a + split, b + split, words - split));
      const double gap = in_m * n - in_n * m;
      const double spread = (in_m + in_n + 1) * (m + n - in_m - in_n + 1) * (m * n / (m + n));
      if (gap * gap > best.chi2 * spread) best = {other, gap * gap / spread};
    }
    partners[i] = best;
  });
  return partners;
}

std::vector<double> shared_information(const BinnedColumns& columns, const Binned& other,
                                       const Context& context) {
  const std::size_t rows = other.code.size();
  // Numbers get 8 or 16 bins and one for missing values, and labels as many in all.
  const int shift = rows < 2000 ? 5 : 4;
  const std::size_t bins = (256 >> shift) + 1;
  const auto coarse = [&](const Binned& column) {
    std::vector<std::uint8_t> bin(column.cell.size());
    for (std::size_t code = 0; code < bin.size(); ++code)
      bin[code] = column.nominal ? code % bins : code >> shift;
    if (!column.nominal) bin[Binned::kMissing] = bins - 1;
    return bin;
  };
  const std::vector<std::uint8_t> other_bin = coarse(other);
  std::vector<std::uint16_t> offset(rows);
  for (std::size_t row = 0; row < rows; ++row) offset[row] = other_bin[other.code[row]] * bins;

  const NLogN n_log_n;
  return for_each_column(columns, rows, context, [&](std::size_t i) {
    const std::vector<std::uint8_t> bin = coarse(*columns[i]);
    const std::uint16_t* code = columns[i]->code.data();
    std::vector<Row> counts(bins * bins);
    for (std::size_t row = 0; row < rows; ++row) ++counts[offset[row] + bin[code[row]]];
    double nats = n_log_n(rows);
    double filled_rows = 0;
    double filled_columns = 0;
    for (std::size_t a = 0; a < bins; ++a) {
      Row across = 0;
      Row down = 0;
      for (std::size_t b = 0; b < bins; ++b) {
        across += counts[a * bins + b];
        down += counts[b * bins + a];
        nats += n_log_n(counts[a * bins + b]);
      }
      nats -= n_log_n(across) + n_log_n(down);
      filled_rows += across > 0 ? 1 : 0;
      filled_columns += down > 0 ? 1 : 0;
    }
    // Chance gives a mean of this many nats, and as large a variance.
    const double chance = (filled_rows - 1) * (filled_columns - 1) / 2;
    return chance > 0 && nats > chance + 3 * std::sqrt(chance) ? (nats - chance) / rows : 0;
  });
}

}  // namespace orbitmi::selection
