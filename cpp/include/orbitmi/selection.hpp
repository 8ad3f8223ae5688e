// What forward selection is made of: binned columns, a cross-validated model on some of them, and
// quick looks at which others explain its errors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi::selection {

// A column at three resolutions. Only the order of numbers matters.
struct Binned {
  // Numbers take the codes below kSteps, spread out so that a shift gives coarser bins.
  static constexpr int kSteps = 240;
  static constexpr int kMissing = 255;
  // Labels are numbered from the most frequent. The rarest share the last code.
  static constexpr int kMostLabels = 2048;
  static constexpr int kCells = 8;
  static constexpr int kCoarseShift = 3;

  Binned() = default;
  // NaN marks a missing value, which among labels is one more label.
  Binned(std::span<const double> values, bool nominal, const Context& context);

  Buffer<std::uint16_t> code;  // of each row
  // By code: a normal score with mean 0 and variance 1. It is 0 for labels and missing values.
  std::vector<float> score;
  // Its mean in each coarse bin of numbers.
  std::array<float, (kSteps >> kCoarseShift)> coarse_score{};
  // By code: the quartile, or the level if there are few.
  std::vector<std::uint8_t> cell;
  // By cell: on which side of a cut into two near-equal parts it lies.
  std::array<bool, kCells> upper{};
  std::size_t distinct = 0;
  bool nominal = false;
};

using BinnedColumns = std::vector<const Binned*>;

// For each row, `width` negative gradients of a log-likelihood and then as many curvatures.
struct Slopes {
  std::span<const float> values;
  std::size_t width;
};

// The log-likelihood, in nats over all rows, that a correction by each column could be expected to
// add. For an unrelated column it exceeds t with a chance of about exp(-t).
std::vector<double> promise(const BinnedColumns& columns, Slopes slopes, const Context& context);

// The same for the table of cells of columns[i] and partners[i].
std::vector<double> joint_promise(const BinnedColumns& columns, const BinnedColumns& partners,
                                  Slopes slopes, const Context& context);

// The sum over rows of each column's score times `weights`.
std::vector<double> products(const BinnedColumns& columns, std::span<const float> weights,
                             const Context& context);

// For each column, the earlier one with which the exclusive or of their halves best tells the
// positive `signs` from the negative. It takes a few instructions for 64 rows of a pair.
struct Partner {
  std::size_t index = 0;
  double chi2 = 0;
};
std::vector<Partner> parity_partners(const BinnedColumns& columns, std::span<const float> signs,
                                     const Context& context);

// Each column's mutual information with `other` in coarse bins, or 0 within the reach of chance.
std::vector<double> shared_information(const BinnedColumns& columns, const Binned& other,
                                       const Context& context);

inline constexpr std::size_t kMostClasses = 128;
// Errors below this share of the target's variance are those of the bins, and earn no more nats.
inline constexpr double kLeastVariance = 1e-3;

struct Fold {
  std::vector<Row> train;
  std::vector<Row> test;  // no row is in two folds' tests
};

struct Task {
  std::vector<float> target;  // numbers of about unit variance, or class codes
  std::size_t classes = 0;    // 0 for numbers
  std::vector<Fold> folds;

  std::size_t width() const { return classes > 2 ? classes : 1; }
};

// Additive terms and boosted trees, fitted once in each fold. It keeps its predictions only.
class Model {
 public:
  // The model that knows no column. Throws std::invalid_argument on a row or class out of range.
  explicit Model(Task task);

  // This model, trained further on `columns` for as long as four trees gain `tolerance` nats a
  // held-out row. It has not seen those from `first_new` on. It is never worse than this one.
  Model extended(const BinnedColumns& columns, std::size_t first_new, double tolerance,
                 const Context& context) const;

  // From the fold that held each row out, or 0 if none did.
  struct HeldOut {
    std::vector<double> loss;   // the squared error, or minus the log of the class's probability
    std::vector<float> slopes;  // as in Slopes
  };
  HeldOut held_out() const;

  const Task& task() const { return *task_; }

 private:
  std::shared_ptr<const Task> task_;
  std::vector<std::vector<float>> predictions_;  // by fold: the training rows, then the test rows
};

}  // namespace orbitmi::selection
