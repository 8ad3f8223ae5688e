// One fold's model while it learns.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "orbitmi/selection.hpp"

namespace orbitmi::selection {

// Sets each row's slopes from its target and its `task.width()` predictions.
void compute_slopes(const Task& task, std::span<const float> targets, const float* predictions,
                    float* slopes);

// As Model::HeldOut has it, from the row's slopes.
double row_loss(const Task& task, float target, const float* slopes);

// The fold's rows are numbered anew: the training rows, then the test rows.
class Training {
 public:
  Training(const Task& task, const Fold& fold, std::vector<float> predictions);

  std::size_t width() const { return task_.width(); }
  bool has_classes() const { return task_.classes > 0; }
  std::size_t train_size() const { return train_size_; }
  const std::vector<Row>& rows() const { return rows_; }
  float target(std::size_t row) const { return targets_[row]; }

  // Call refresh() after a change.
  std::vector<float>& predictions() { return predictions_; }
  void refresh();

  // Of the training rows.
  Slopes slopes() const { return {std::span(slopes_).first(train_size_ * 2 * width()), width()}; }
  // The variance of a gradient of unit curvature.
  float dispersion() const;
  double test_loss();

 private:
  const Task& task_;
  std::size_t train_size_;
  std::vector<Row> rows_;
  std::vector<float> targets_;
  std::vector<float> predictions_;
  std::vector<float> slopes_;
};

// A Newton step on log-odds can overshoot by far where a class is rare.
inline constexpr float kLongestStep = 3;

// The columns' scores, each less what the earlier ones explain of it. Along these, one coordinate
// at a time reaches the joint linear fit. A column with nothing left gets an empty vector.
std::vector<std::vector<float>> orthogonal_scores(const BinnedColumns& columns,
                                                  const Context& context);

// One shrunken Newton step along a direction, which has a value for each row of the task.
void fit_line(Training& training, const std::vector<float>& direction);

// The same for a smooth curve in a number, or an effect for each label.
void fit_effect(Training& training, const Binned& column);

// Gradient boosting, with one tree for all outputs.
class Booster {
 public:
  Booster(Training& training, const BinnedColumns& columns);
  void add_tree(const Context& context);

 private:
  struct Cut {
    float gain = 0;
    std::size_t column = 0;
    int last_left = 0;
    bool missing_left = false;
  };
  struct Range {
    std::size_t begin;
    std::size_t end;
  };
  struct Leaf {
    Range train;  // in order_
    Range test;
    std::vector<float> sums;  // by column and coarse bin
    Cut cut;
  };

  std::vector<float> histograms(Range rows) const;
  Cut best_cut(const float* sums, int bins) const;
  void choose_cut(Leaf& leaf, float least_gain) const;
  Cut refined(const Leaf& leaf) const;
  std::size_t partition(Range rows, const Cut& cut);
  void apply(const Leaf& leaf);

  Training& training_;
  std::size_t columns_;
  int shift_;
  int bins_;
  float ridge_;
  std::vector<std::uint8_t> codes_;  // by row, then column
  std::vector<bool> is_fine_;        // whether a column's coarse bins merge codes
  std::vector<Row> order_;
  std::vector<Row> spare_;
};

}  // namespace orbitmi::selection
