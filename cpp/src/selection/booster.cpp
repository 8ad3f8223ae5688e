// Small trees, grown leaf by leaf on coarse histograms. Only a chosen cut looks at fine codes.
#include <algorithm>
#include <numeric>
#include <utility>

#include "selection/sums.hpp"
#include "selection/training.hpp"

namespace orbitmi::selection {
namespace {

constexpr float kLearningRate = 0.3;
constexpr std::size_t kFewRows = 1500;
// The chi-squared that a cut must reach.
constexpr float kLeastGain = 4;

// Steps for the codes of labels, in the order of their mean target or of their typical class.
std::vector<std::uint8_t> label_steps(const Training& training, const Binned& column) {
  constexpr float kPriorRows = 10;
  const std::size_t labels = column.cell.size();
  const std::size_t width = training.width();
  std::vector<float> sums(labels * width);
  std::vector<float> counts(labels);
  std::vector<float> means(width);
  for (std::size_t row = 0; row < training.train_size(); ++row) {
    const std::size_t code = column.code[training.rows()[row]];
    const std::size_t output = width > 1 ? static_cast<std::size_t>(training.target(row)) : 0;
    const float value = width > 1 ? 1 : training.target(row);
    sums[code * width + output] += value;
    means[output] += value / training.train_size();
    counts[code] += 1;
  }
  std::vector<std::pair<std::size_t, float>> keys(labels);
  for (std::size_t code = 0; code < labels; ++code) {
    for (std::size_t i = 0; i < width; ++i) {
      const float lift =
          (sums[code * width + i] - counts[code] * means[i]) / (counts[code] + kPriorRows);
      if (i == 0 || lift > keys[code].second) keys[code] = {i, lift};
    }
  }
  // A rare label's place would betray its own rows' targets, so it counts as missing.
  std::vector<std::size_t> order;
  for (std::size_t code = 0; code < labels; ++code)
    if (counts[code] >= kPriorRows) order.push_back(code);
  std::ranges::stable_sort(order, {}, [&](std::size_t code) { return keys[code]; });
  std::vector<std::uint8_t> steps(labels, Binned::kMissing);
  for (std::size_t rank = 0; rank < order.size(); ++rank)
    steps[order[rank]] = static_cast<std::uint8_t>(rank * Binned::kSteps / order.size());
  return steps;
}

}  // namespace

Booster::Booster(Training& training, const BinnedColumns& columns)
    : training_(training),
      columns_(columns.size()),
      shift_(training.train_size() < kFewRows ? 4 : 3),
      bins_(256 >> shift_),
      ridge_(training.has_classes() ? 2 : 10),
      codes_(training.rows().size() * columns.size()),
      order_(training.rows().size()),
      spare_(training.rows().size()) {
  const std::vector<Row>& rows = training.rows();
  for (std::size_t i = 0; i < columns_; ++i) {
    const Binned& column = *columns[i];
    const auto steps = column.nominal ? label_steps(training, column) : std::vector<std::uint8_t>();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::uint16_t code = column.code[rows[row]];
      codes_[row * columns_ + i] = column.nominal ? steps[code] : code;
    }
    is_fine_.push_back(std::cmp_greater(column.distinct, Binned::kSteps >> shift_));
  }
}

std::vector<float> Booster::histograms(Range rows) const {
  std::vector<float> sums(columns_ * bins_ * 2 * training_.width());
  with_width(training_.width(), [&, columns = columns_, shift = shift_](auto width) {
    const std::size_t stride = bins_ * 2 * width;
    const float* slopes = training_.slopes().values.data();
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const std::size_t row = order_[i];
      const std::uint8_t* codes = &codes_[row * columns];
      const float* own = slopes + row * 2 * width;
      // A copy stays in a register, whatever is written to the sums.
      const float pair[2] = {own[0], own[1]};
      float* out = sums.data();
      for (std::size_t column = 0; column < columns; ++column, out += stride)
        add_slopes(out + (codes[column] >> shift) * 2 * width, width == 1 ? pair : own, width);
    }
  });
  return sums;
}

// The last of the bins holds the missing rows.
Booster::Cut Booster::best_cut(const float* sums, int bins) const {
  return with_width(training_.width(), [&](auto width) {
    const std::size_t stride = 2 * width;
    float total[2 * kMostClasses];
    float left[2 * kMostClasses];
    std::fill_n(total, stride, 0.0F);
    for (int bin = 0; bin < bins; ++bin) add_slopes(total, sums + bin * stride, width);
    const auto fit = [&] {
      return static_cast<float>(lane_sum(width, [&](std::size_t i) {
        const float right = total[i] - left[i];
        return left[i] * left[i] / (left[width + i] + ridge_) +
               right * right / (total[width + i] - left[width + i] + ridge_);
      }));
    };
    // Subtraction leaves dust in empty bins.
    const auto is_filled = [&](const float* bin) {
      return std::any_of(bin + width, bin + stride, [](float sum) { return sum > 1e-4F; });
    };
    std::fill_n(left, stride, 0.0F);
    const float uncut = fit();
    const float* missing = sums + (bins - 1) * stride;
    Cut best;
    for (const bool missing_left : {false, true}) {
      if (missing_left && !is_filled(missing)) break;
      if (missing_left) std::copy_n(missing, stride, left);
      for (int bin = 0; bin < bins - 1; ++bin) {
        if (!is_filled(sums + bin * stride)) continue;
        add_slopes(left, sums + bin * stride, width);
        const float gain = fit() - uncut;
        if (gain > best.gain) best = {gain, 0, bin, missing_left};
      }
    }
    return best;
  });
}

void Booster::choose_cut(Leaf& leaf, float least_gain) const {
  leaf.cut = {};
  for (std::size_t column = 0; column < columns_; ++column) {
    const Cut cut = best_cut(&leaf.sums[column * bins_ * 2 * training_.width()], bins_);
    if (cut.gain <= std::max(leaf.cut.gain, least_gain)) continue;
    leaf.cut = cut;
    leaf.cut.column = column;
  }
}

// The leaf's cut as a code, moved within the two coarse bins beside it.
Booster::Cut Booster::refined(const Leaf& leaf) const {
  Cut cut = leaf.cut;
  const int span = 2 << shift_;
  const int first = cut.last_left << shift_;
  cut.last_left = first + span / 2 - 1;
  if (!is_fine_[cut.column]) return cut;
  std::array<std::uint8_t, 256> bin_of{};
  for (int code = first; code < Binned::kMissing; ++code)
    bin_of[code] = std::min(code - first, span);
  bin_of[Binned::kMissing] = span + 1;
  std::vector<float> sums((span + 2) * 2 * training_.width());
  with_width(training_.width(), [&](auto width) {
    const float* slopes = training_.slopes().values.data();
    for (std::size_t i = leaf.train.begin; i < leaf.train.end; ++i) {
      const std::size_t row = order_[i];
      add_slopes(&sums[bin_of[codes_[row * columns_ + cut.column]] * 2 * width],
                 slopes + row * 2 * width, width);
    }
  });
  const Cut fine = best_cut(sums.data(), span + 2);
  cut.last_left = fine.last_left < span ? first + fine.last_left : Binned::kSteps;
  cut.missing_left = fine.missing_left;
  return cut;
}

std::size_t Booster::partition(Range rows, const Cut& cut) {
  // Adding one wraps the code of a missing value round to the front.
  const int turn = cut.missing_left ? 1 : 0;
  const int last = std::min(cut.last_left, Binned::kSteps) + turn;
  const std::uint8_t* codes = &codes_[cut.column];
  std::size_t left = rows.begin;
  std::size_t right = 0;
  for (std::size_t i = rows.begin; i < rows.end; ++i) {
    const Row row = order_[i];
    const std::size_t goes_left = static_cast<std::uint8_t>(codes[row * columns_] + turn) <= last;
    order_[left] = row;
    spare_[right] = row;
    left += goes_left;
    right += 1 - goes_left;
  }
  std::copy_n(spare_.data(), right, order_.data() + left);
  return left;
}

void Booster::apply(const Leaf& leaf) {
  with_width(training_.width(), [&](auto width) {
    std::vector<float> step(2 * width);
    for (int bin = 0; bin < bins_; ++bin)
      add_slopes(step.data(), &leaf.sums[bin * 2 * width], width);
    for (std::size_t i = 0; i < width; ++i) {
      step[i] = std::clamp(kLearningRate * step[i] / (step[width + i] + ridge_), -kLongestStep / 2,
                           kLongestStep / 2);
    }
    float* predictions = training_.predictions().data();
    for (const Range rows : {leaf.train, leaf.test})
      for (std::size_t at = rows.begin; at < rows.end; ++at)
        for (std::size_t i = 0; i < width; ++i) predictions[order_[at] * width + i] += step[i];
  });
}

void Booster::add_tree(const Context& context) {
  const std::size_t train_size = training_.train_size();
  const std::size_t most_leaves = train_size < kFewRows ? 6 : 10;
  const float least_gain = kLeastGain * training_.dispersion();
  std::iota(order_.begin(), order_.end(), 0);
  std::vector<Leaf> leaves;
  leaves.push_back({{0, train_size}, {train_size, order_.size()}, histograms({0, train_size}), {}});
  choose_cut(leaves[0], least_gain);
  while (leaves.size() < most_leaves) {
    context.check();
    Leaf& large = *std::ranges::max_element(leaves, {}, [](const Leaf& l) { return l.cut.gain; });
    if (large.cut.gain == 0) break;
    const Cut cut = refined(large);
    Leaf small{{partition(large.train, cut), large.train.end},
               {partition(large.test, cut), large.test.end},
               {},
               {}};
    large.train.end = small.train.begin;
    large.test.end = small.test.begin;
    if (small.train.end - small.train.begin > large.train.end - large.train.begin) {
      std::swap(small.train, large.train);
      std::swap(small.test, large.test);
    }
    small.sums = histograms(small.train);
    for (std::size_t i = 0; i < small.sums.size(); ++i) large.sums[i] -= small.sums[i];
    if (leaves.size() + 1 < most_leaves) {
      choose_cut(large, least_gain);
      choose_cut(small, least_gain);
    }
    leaves.push_back(std::move(small));
  }
  for (const Leaf& leaf : leaves) apply(leaf);
  training_.refresh();
}

}  // namespace orbitmi::selection
