// The k-NN estimators of mutual information, on a sample that has at least one numeric column.
#pragma once

#include <cstdint>

#include "columns/sample.hpp"
#include "estimators/terms.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/permutation.hpp"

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
};

// One byte a row, 0 where the row needs no search. Empty means that all rows do.
using Wanted = Buffer<std::uint8_t>;

// Terms of the wanted rows.
Terms ksg(const KnnProblem& problem, const Wanted& wanted, const Context& context);

// What ksg gives for two ranked columns alone, by a faster route.
Terms ranked_pair(const KnnProblem& problem, const Wanted& wanted, const Context& context);

// Whether so few rows are tied that they seldom have the very same neighbours.
bool mostly_distinct(const Column& column);

// Fills the fields about the null of an estimate that has its rows. `shared` says that many rows
// have the very same neighbours.
void describe_null(const Terms& terms, double k, bool shared, Estimate& result);

// Throws std::invalid_argument.
void check(const Options& options);

// Dispatches on the columns' types. The sample is canonical and has no missing values.
Estimate estimate(const Sample& sample, const Options& options, const Context& context);

// Fills `draws` with `estimate` on each of the shuffle's rearrangements.
void draw_estimates(const Sample& sample, Options options, const Shuffle& shuffle, double* draws,
                    const Context& context);

// The part of `estimate` that chance gives when x and y both have labels and many combinations
// of them are rare; otherwise 0.
double sparse_label_bias(const Sample& sample, const Options& options, const Context& context);

}  // namespace orbitmi
