// The folds learn in step, and their pooled held-out loss says when to stop.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "selection/sums.hpp"
#include "selection/training.hpp"

namespace orbitmi::selection {
namespace {

constexpr int kSweeps = 4;
constexpr int kTreesPerRound = 4;
constexpr int kMostRounds = 16;

void check(const Task& task) {
  if (task.classes > kMostClasses) throw std::invalid_argument("the target has too many classes");
  for (const float value : task.target) {
    if (!std::isfinite(value) || (task.classes > 0 && (value < 0 || value >= task.classes)))
      throw std::invalid_argument("a value of the target is out of range");
  }
  const auto outside = [&](Row row) { return row >= task.target.size(); };
  for (const Fold& fold : task.folds) {
    if (fold.train.empty() || std::ranges::any_of(fold.train, outside) ||
        std::ranges::any_of(fold.test, outside)) {
      throw std::invalid_argument("a fold needs training rows, and only rows of the target");
    }
  }
}

// The mean, or the logarithms of the classes' odds.
std::vector<float> constant_prediction(const Task& task, const Fold& fold) {
  if (task.classes == 0) {
    double sum = 0;
    for (const Row row : fold.train) sum += task.target[row];
    return {static_cast<float>(sum / fold.train.size())};
  }
  std::vector<double> counts(std::max<std::size_t>(task.classes, 2), 0.5);
  for (const Row row : fold.train) ++counts[static_cast<std::size_t>(task.target[row])];
  std::vector<float> logits;
  for (const double count : std::span(counts).last(task.width()))
    logits.push_back(static_cast<float>(std::log(count / counts[0])));
  return logits;
}

}  // namespace

Model::Model(Task task) : task_(std::make_shared<const Task>(std::move(task))) {
  check(*task_);
  for (const Fold& fold : task_->folds) {
    const std::vector<float> constant = constant_prediction(*task_, fold);
    std::vector<float>& predictions = predictions_.emplace_back();
    for (std::size_t row = 0; row < fold.train.size() + fold.test.size(); ++row)
      predictions.insert(predictions.end(), constant.begin(), constant.end());
  }
}

Model Model::extended(const BinnedColumns& columns, std::size_t first_new, double tolerance,
                      const Context& context) const {
  check_rows(columns, task_->target.size());
  Model best = *this;
  if (columns.empty()) return best;
  const std::size_t count = task_->folds.size();
  std::vector<Training> folds;
  double tested = 0;
  for (std::size_t i = 0; i < count; ++i) {
    folds.emplace_back(*task_, task_->folds[i], predictions_[i]);
    tested += task_->folds[i].test.size();
  }

  const Context team = context.team_for(task_->target.size() * task_->width() * count);
  double least_loss = INFINITY;
  // Takes a step in every fold and returns its gain, or takes it back if it gains nothing.
  const auto attempt = [&](const std::function<void(std::size_t)>& step) {
    std::vector<double> losses(count);
    team.parallel_for(count, [&](std::size_t i) {
      step(i);
      losses[i] = folds[i].test_loss();
    });
    const double mean = std::accumulate(losses.begin(), losses.end(), 0.0) / tested;
    const double loss = task_->classes > 0 ? mean : std::log(mean + kLeastVariance) / 2;
    const double gain = loss < least_loss ? least_loss - loss : 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (gain > 0) {
        best.predictions_[i] = folds[i].predictions();
      } else {
        folds[i].predictions() = best.predictions_[i];
        folds[i].refresh();
      }
    }
    if (gain > 0) least_loss = loss;
    return gain;
  };
  attempt([](std::size_t) {});

  const std::vector<std::vector<float>> directions = orthogonal_scores(columns, context);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    // The old columns wait until the new have shown that they change something.
    const std::size_t first = sweep == 0 ? first_new : 0;
    double gain = attempt([&](std::size_t i) {
      for (std::size_t column = first; column < columns.size(); ++column) {
        team.check();
        if (!directions[column].empty()) fit_line(folds[i], directions[column]);
      }
    });
    gain += attempt([&](std::size_t i) {
      for (std::size_t column = first; column < columns.size(); ++column) {
        team.check();
        fit_effect(folds[i], *columns[column]);
      }
    });
    if (gain < 2 * tolerance) break;
  }

  std::vector<std::optional<Booster>> boosters(count);
  const auto add_trees = [&](std::size_t i) {
    Booster& booster = boosters[i] ? *boosters[i] : boosters[i].emplace(folds[i], columns);
    for (int tree = 0; tree < kTreesPerRound; ++tree) booster.add_tree(team);
  };
  for (int round = 0; round < kMostRounds; ++round)
    if (attempt(add_trees) <= tolerance) break;
  return best;
}

Model::HeldOut Model::held_out() const {
  const std::size_t width = task_->width();
  const std::size_t rows = task_->target.size();
  HeldOut result{std::vector<double>(rows), std::vector<float>(rows * 2 * width)};
  for (std::size_t i = 0; i < task_->folds.size(); ++i) {
    const Fold& fold = task_->folds[i];
    const float* prediction = predictions_[i].data() + fold.train.size() * width;
    for (const Row row : fold.test) {
      float* slopes = &result.slopes[row * 2 * width];
      compute_slopes(*task_, {&task_->target[row], 1}, prediction, slopes);
      result.loss[row] = row_loss(*task_, task_->target[row], slopes);
      prediction += width;
    }
  }
  return result;
}

}  // namespace orbitmi::selection
