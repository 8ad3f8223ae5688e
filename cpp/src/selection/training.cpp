// The three likelihoods: normal, logistic and multinomial.
#include "selection/training.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "selection/sums.hpp"

namespace orbitmi::selection {
namespace {

// No one row may cost more than a miss at these odds.
constexpr double kLeastProbability = 1e-4;

// exp(x / 256) to second order, squared eight times. It vectorises, and rounds alike on any CPU.
float quick_exp(float x) {
  const float small = x / 256;
  float power = 1 + small + small * small / 2;
  for (int i = 0; i < 8; ++i) power *= power;
  return power;
}

void softmax_slopes(std::size_t classes, float target, const float* __restrict logits,
                    float* __restrict slopes) {
  const float top = *std::max_element(logits, logits + classes);
  for (std::size_t i = 0; i < classes; ++i) slopes[i] = quick_exp(logits[i] - top) + 1e-12F;
  const auto scale = static_cast<float>(1 / lane_sum(classes, [&](auto i) { return slopes[i]; }));
  for (std::size_t i = 0; i < classes; ++i) {
    const float probability = slopes[i] * scale;
    slopes[i] = -probability;
    slopes[classes + i] = probability * (1 - probability);
  }
  slopes[static_cast<std::size_t>(target)] += 1;
}

}  // namespace

void compute_slopes(const Task& task, std::span<const float> targets, const float* predictions,
                    float* slopes) {
  const std::size_t rows = targets.size();
  if (task.classes == 0) {
    for (std::size_t row = 0; row < rows; ++row) {
      slopes[2 * row] = targets[row] - predictions[row];
      slopes[2 * row + 1] = 1;
    }
  } else if (task.classes <= 2) {
    for (std::size_t row = 0; row < rows; ++row) {
      const float probability = 1 / (1 + quick_exp(-predictions[row]));
      slopes[2 * row] = targets[row] - probability;
      slopes[2 * row + 1] = probability * (1 - probability);
    }
  } else {
    const std::size_t width = task.classes;
    for (std::size_t row = 0; row < rows; ++row)
      softmax_slopes(width, targets[row], predictions + row * width, slopes + row * 2 * width);
  }
}

double row_loss(const Task& task, float target, const float* slopes) {
  if (task.classes == 0) return static_cast<double>(slopes[0]) * slopes[0];
  const double miss = std::abs(slopes[task.classes > 2 ? static_cast<std::size_t>(target) : 0]);
  return -std::log(std::max(1 - miss, kLeastProbability));
}

Training::Training(const Task& task, const Fold& fold, std::vector<float> predictions)
    : task_(task),
      train_size_(fold.train.size()),
      rows_(fold.train),
      predictions_(std::move(predictions)),
      slopes_(2 * predictions_.size()) {
  rows_.insert(rows_.end(), fold.test.begin(), fold.test.end());
  targets_.reserve(rows_.size());
  for (const Row row : rows_) targets_.push_back(task.target[row]);
  refresh();
}

void Training::refresh() {
  compute_slopes(task_, std::span(targets_).first(train_size_), predictions_.data(),
                 slopes_.data());
}

float Training::dispersion() const {
  if (has_classes()) return 1;
  const auto square = [&](std::size_t row) { return slopes_[2 * row] * slopes_[2 * row]; };
  return static_cast<float>(lane_sum(train_size_, square) / train_size_) + 1e-9F;
}

double Training::test_loss() {
  const std::size_t stride = 2 * width();
  compute_slopes(task_, std::span(targets_).subspan(train_size_),
                 predictions_.data() + train_size_ * width(),
                 slopes_.data() + train_size_ * stride);
  double sum = 0;
  for (std::size_t row = train_size_; row < rows_.size(); ++row)
    sum += row_loss(task_, targets_[row], &slopes_[row * stride]);
  return sum;
}

}  // namespace orbitmi::selection
