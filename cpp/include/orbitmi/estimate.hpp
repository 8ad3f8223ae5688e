// Mutual information and entropy, in nats. Rows with a missing value are left out.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "orbitmi/column.hpp"
#include "orbitmi/context.hpp"

namespace orbitmi {

enum class Method : std::uint8_t {
  automatic,  // KSG-1 with labels as strata; for labels alone, plug-in less its chance part
  ksg1,
  ksg2,
  lnc,     // numbers only, no condition, k above the number of columns
  plugin,  // every column as labels
  chi2,    // Pearson's statistic over 2n, which is the plug-in value to second order
  copula,  // the Gaussian formula on copula_scores, less its bias; ignores k and the transform
};

enum class Transform : std::uint8_t { rank, standardize, none };

// Whether the order of the rows carries dependence. With groups, the order within each.
enum class RowOrder : std::uint8_t { automatic, independent, series };

// No window for the textbook methods. For the default one, a row's whole group if there are groups,
// and what a series needs otherwise.
inline constexpr Row kAutomaticWindow = kNoRow;
// A window that no group outlasts.
inline constexpr Row kWholeGroup = kMaxRows;

struct Options {
  Method method = Method::automatic;
  Transform transform = Transform::rank;
  int k = 5;
  // LNC's threshold. NaN takes lnc_alpha for each space.
  double alpha = std::numeric_limits<double>::quiet_NaN();
  // Whether to fill Estimate's fields about the null distribution.
  bool describe_null = false;
  RowOrder rows = RowOrder::automatic;
  // Rows of one group that are this close in its order are not each other's neighbours, in any
  // search or count (Theiler 1986).
  Row window = kAutomaticWindow;
};

struct Estimate {
  // NaN when a k-NN estimate has k or fewer rows, or any estimate has none.
  double value = 0;
  Row rows = 0;

  // Approximate standard deviation and skewness of `value` under independence, where its mean
  // is 0. For a k-NN estimate they hold only without `given`, and err on the large side.
  double null_sd = 0;
  double null_skew = 0;
  // Whether they rest on so few rows that only permutations give a trustworthy tail.
  bool null_is_rough = false;

  // Whether the rows were taken as a series. The null above holds only for independent rows.
  bool series = false;
  Row window = 0;  // as used

  // Whether the truth may lie above `value` by more than smaller samples would show. That is so
  // for many columns that are not jointly Gaussian.
  bool may_fall_short = false;
};

// The result has the same bits on any number of threads and for any order of x, y or their
// columns. Throws std::invalid_argument.
Estimate mutual_info(const Variables& variables, const Options& options = {},
                     const Context& context = Context());

std::vector<Estimate> mutual_info(const std::vector<Variables>& jobs, const Options& options = {},
                                  const Context& context = Context());

// The normal quantile of each row's mid-rank over n + 1. NaN where the value is missing.
std::vector<double> copula_scores(const Column& column, const Context& context = Context());

// Joint entropy: Shannon's over the label columns, plus the differential entropy of the
// continuous ones within each label. Tied values are spread over their grid step.
// NaN when too few rows share a label; throws std::invalid_argument on a point mass.
double entropy(const Columns& columns, int k = 5, const Context& context = Context());

// A row that holds a value far more common than the values around it, or kNoRow.
Row find_point_mass(const Column& column);

// The 0.005 quantile of LNC's volume ratio for k + 1 uniform points in a cube, by simulation.
double lnc_alpha(int k, int dims, const Context& context = Context());

}  // namespace orbitmi
