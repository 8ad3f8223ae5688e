// Values to the codes, scores and cells of a Binned column.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "columns/sort.hpp"
#include "orbitmi/selection.hpp"

namespace orbitmi::selection {
namespace {

constexpr std::size_t kOwnBinLevels = 30;

// Tukey's lambda distribution at 1/8 is close to the normal, and square roots round alike anywhere.
double near_normal_quantile(double share) {
  const auto eighth_root = [](double x) { return std::sqrt(std::sqrt(std::sqrt(x))); };
  return eighth_root(share) - eighth_root(1 - share);
}

// Like equal-frequency bins, but finer in the tails, where a few rows can differ much.
int step_at(double share) {
  const double place = (std::sqrt(share) - std::sqrt(1 - share) + 1) / 2;
  return std::min(static_cast<int>(place * Binned::kSteps), Binned::kSteps - 1);
}

// `starts` has the position at which each run of equal values begins, and then the end.
std::vector<int> number_codes(const std::vector<Row>& starts, std::size_t distinct) {
  std::vector<int> codes(starts.size() - 1, Binned::kMissing);
  const double present = starts[distinct];
  for (std::size_t run = 0; run < distinct; ++run) {
    codes[run] = distinct <= kOwnBinLevels
                     ? static_cast<int>(run * Binned::kSteps / distinct)
                     : step_at((starts[run] + starts[run + 1]) / (2 * present));
  }
  return codes;
}

std::vector<int> label_codes(const std::vector<Row>& starts) {
  std::vector<std::size_t> runs(starts.size() - 1);
  std::iota(runs.begin(), runs.end(), 0);
  const auto size = [&](std::size_t run) { return starts[run + 1] - starts[run]; };
  std::ranges::stable_sort(runs, std::ranges::greater(), size);
  // A label that occurs once says nothing about another row, except that it is rare.
  const auto repeated = std::ranges::count_if(runs, [&](auto run) { return size(run) > 1; });
  const auto last = std::min<std::size_t>(repeated, Binned::kMostLabels - 1);
  std::vector<int> codes(runs.size());
  for (std::size_t rank = 0; rank < runs.size(); ++rank)
    codes[runs[rank]] = static_cast<int>(std::min(rank, last));
  return codes;
}

void describe_numbers(const std::vector<Row>& counts, Binned& column) {
  const double rows = column.code.size();
  const double present = rows - counts[Binned::kMissing];
  double below = 0;
  double sum = 0;
  double squares = 0;
  int level = 0;
  for (int code = 0; code < Binned::kSteps; ++code) {
    if (counts[code] == 0) continue;
    const double share = (below + counts[code] / 2.0) / present;
    const double score = near_normal_quantile(share);
    const int cell = column.distinct < Binned::kCells ? level++ : static_cast<int>(4 * share);
    column.score[code] = static_cast<float>(score);
    column.cell[code] = static_cast<std::uint8_t>(cell);
    column.upper[cell] = share >= 0.5;
    below += counts[code];
    sum += counts[code] * score;
    squares += counts[code] * score * score;
  }
  column.cell[Binned::kMissing] = Binned::kCells - 1;
  const double mean = sum / std::max(present, 1.0);
  const double scale = column.distinct > 1 ? std::sqrt(rows / (squares - sum * mean)) : 0;
  for (int first = 0; first < Binned::kSteps; first += 1 << Binned::kCoarseShift) {
    float total = 0;
    Row size = 0;
    for (int code = first; code < first + (1 << Binned::kCoarseShift); ++code) {
      column.score[code] = static_cast<float>((column.score[code] - mean) * scale);
      total += counts[code] * column.score[code];
      size += counts[code];
    }
    column.coarse_score[first >> Binned::kCoarseShift] = total / std::max<Row>(size, 1);
  }
}

void describe_labels(const std::vector<Row>& counts, Binned& column) {
  std::array<Row, Binned::kCells> filled{};
  for (std::size_t code = 0; code < counts.size(); ++code) {
    const auto emptiest = std::ranges::min_element(filled);
    column.cell[code] = static_cast<std::uint8_t>(emptiest - filled.begin());
    *emptiest += counts[code];
  }
  std::array<Row, 2> sides{};
  for (int cell = 0; cell < Binned::kCells; ++cell) {
    column.upper[cell] = sides[1] < sides[0];
    sides[column.upper[cell] ? 1 : 0] += filled[cell];
  }
}

}  // namespace

Binned::Binned(std::span<const double> values, bool nominal, const Context& context)
    : code(values.size()), nominal(nominal) {
  Buffer<double> copy(values.size());
  std::ranges::copy(values, copy.begin());
  const bool complete = std::ranges::none_of(values, [](double v) { return std::isnan(v); });
  const Buffer<Row> order = sort_rows(copy, complete, context);
  std::vector<Row> starts;
  starts.reserve(order.size() + 1);
  for (Row position = 0; position < order.size(); ++position)
    if ((order[position] & kTiedBit) == 0) starts.push_back(position);
  const bool gaps = !starts.empty() && std::isnan(values[order[starts.back()]]);
  distinct = starts.size() - (gaps && !nominal ? 1 : 0);
  starts.push_back(static_cast<Row>(order.size()));

  const std::vector<int> codes = nominal ? label_codes(starts) : number_codes(starts, distinct);
  std::vector<Row> counts(nominal && !codes.empty() ? std::ranges::max(codes) + 1 : kMissing + 1);
  for (std::size_t run = 0; run < codes.size(); ++run) {
    counts[codes[run]] += starts[run + 1] - starts[run];
    for (Row position = starts[run]; position < starts[run + 1]; ++position)
      code[order[position] & ~kTiedBit] = static_cast<std::uint16_t>(codes[run]);
  }
  score.resize(counts.size());
  cell.resize(counts.size());
  (nominal ? describe_labels : describe_numbers)(counts, *this);
}

}  // namespace orbitmi::selection
