// Looking for dependence along a sequence of values, and for the patterns that sorting leaves.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "orbitmi/types.hpp"

namespace orbitmi {

// One value for each row looked at, in order.
using Signal = std::vector<float>;

// Fewer values show nothing.
inline constexpr std::size_t kLeastValues = 12;

struct Thresholds {
  double lag_one;   // for its z, on either side
  double all_lags;  // for the sum of their z squared
  double coarse;    // for the z of neighbouring sums, above 0 only
  // Whether products may vary in size along the rows, as residuals do in a sorted table.
  bool uneven;
};
inline constexpr Thresholds kFirstLook{3.0, 31, 3.0, false};
inline constexpr Thresholds kSecondLook{3.1, 34, 3.2, true};

// Takes out the mean, and returns the variance.
double centre(Signal& signal);

// Residuals from `fitted` parameters correlate negatively by themselves, which is no finding.
bool is_serial(Signal signal, std::size_t fitted, const Thresholds& limit);

// A fit of one straight line in each bin. Without positions, of one mean.
struct Bins {
  std::vector<Row> bin;
  Signal position;

  // Leaves the residuals, and returns the number of parameters that it used.
  std::size_t remove_from(Signal& signal) const;
};

// Runs of rows that rise, or that fall. With `parts`, each run of equal ones is fitted by itself.
Bins monotone_runs(const Signal& signal, std::span<const Row> parts = {});

// A few runs of rows, cut one after another where the mean changes most.
Bins level_runs(const Signal& signal);

// Whether these runs explain all that the signal has to do with the order of the rows.
bool explains(const Bins& runs, Signal signal);

}  // namespace orbitmi
