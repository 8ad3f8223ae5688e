// Tests on what is left of x and y once models of the conditions, and of their own past, have
// explained what they can.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "orbitmi/estimate.hpp"
#include "orbitmi/permutation.hpp"

namespace orbitmi {

class FitCache;

struct ResidualScore {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  // Of any relation between low powers of the residuals.
  double pvalue = 1;
  // Of the first powers alone.
  double linear_pvalue = 1;
  // The correlation that the models' errors alone could cause: 0 if either model fits, and 1 if
  // x or y is a function of the conditions.
  double doubt = 0;

  // Between the residuals of two single columns that have an order.
  double pearson = kNone;
  double bounded_pearson = kNone;  // after pulling in each one's extremes
  double spearman = kNone;
};

// Remembers its models, so jobs that share a target and conditions fit those once. Any number of
// threads may use one.
class ResidualTest {
 public:
  ResidualTest();

  // With `series`, each row's past is held fixed too. The jobs' groups are independent units.
  std::vector<ResidualScore> scores(const std::vector<Variables>& jobs, bool series,
                                    const Context& context = Context()) const;

  // Like null_draws, but the trends of x and y stand in for three or more numbers in `given`.
  std::vector<double> draws(const std::vector<Variables>& jobs, const Options& options,
                            const Shuffle& shuffle, const Context& context = Context()) const;

 private:
  std::shared_ptr<FitCache> cache_;
};

}  // namespace orbitmi
