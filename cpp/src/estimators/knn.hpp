// The k-NN estimators of mutual information, on a sample that has at least one numeric column.
#pragma once

#include <cstdint>

#include "columns/sample.hpp"
#include "estimators/terms.hpp"
#include "orbitmi/estimate.hpp"
#include "search/exclusion.hpp"

namespace orbitmi {

struct KnnProblem {
  KnnProblem(const Sample& sample, const Options& options, const Context& context);

  Row rows;
  Options options;
  Block x;
  Block y;
  Block z;
  // The strata of each space. No stratum of `xyz` has a single row when an estimator runs.
  Partition xz;
  Partition yz;
  Partition xyz;
  Row window = 0;
  Exclusion exclusion;
  // With an exclusion, how many others each row can have as neighbours in the joint space.
  Buffer<Row> eligible;
  // Where to put each row's term as well, or null.
  double* pointwise = nullptr;

  Excluded excluded() const { return exclusion.ranges(eligible.data()); }
};

// One byte a row, 0 where the row needs no search. Empty means that all rows do.
using Wanted = Buffer<std::uint8_t>;

// Terms of the wanted rows.
Terms ksg(const KnnProblem& problem, const Wanted& wanted, const Context& context);

// What ksg gives for two ranked columns alone, by a faster route.
Terms ranked_pair(const KnnProblem& problem, const Wanted& wanted, const Context& context);

// Whether so few rows are tied that they seldom have the very same neighbours.
bool mostly_distinct(const Column& column);

// Exact terms stray less than searched ones of the same size; see describe_null.
inline constexpr double kCellShare = 0.3;

// Whether an estimate rests on too few rows for its moments to give a tail.
inline bool is_rough(double carrying_rows, double k) { return carrying_rows < 20 * k; }

// Fills the fields about the null of an estimate that has its rows. `shared` says that many rows
// have the very same neighbours.
void describe_null(const Terms& terms, double k, bool shared, Estimate& result);

// Each wanted row's distance to its k-th neighbour for two ranked columns, and -1 for the others.
// The problem has an exclusion, which leaves every row k others.
Buffer<std::int32_t> ranked_pair_distances(const KnnProblem& problem, const Wanted& wanted,
                                           const Context& context);

// The k-NN estimate, for a sample as `estimate` takes it. `pointwise` is null, or gets a term for
// each row, whose mean is the estimate.
Estimate from_neighbours(const Sample& sample, const Options& options, const Context& context,
                         double* pointwise = nullptr);

// Throws std::invalid_argument.
void check(const Options& options);

// Dispatches on the columns' types. The sample is canonical and has no missing values. Only rows
// that the options call a series are taken as one.
Estimate estimate(const Sample& sample, const Options& options, const Context& context);

// `estimate`, with a term for each row in `pointwise`, whose mean it is.
Estimate pointwise_estimate(const Sample& sample, const Options& options, const Context& context,
                            double* pointwise);

// The part of `estimate` that chance gives when x and y both have labels and many combinations
// of them are rare; otherwise 0.
double sparse_label_bias(const Sample& sample, const Options& options, const Context& context);

}  // namespace orbitmi
