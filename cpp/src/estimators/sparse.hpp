// Mutual information of a column that has one value in nearly every row, at a cost that follows
// the other rows. A dense column of that kind gets the same estimate as a sparse one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "columns/levels.hpp"
#include "columns/sample.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/permutation.hpp"

namespace orbitmi {

struct SparseColumn {
  ValueCounts levels;
  Row base = 0;  // the level of all the rows that are not listed
  // The other rows, level by level.
  std::vector<Row> rows;
};

// Whether the options are the default ones for independent rows, and leave k small among them.
bool is_plain(const Options& options, Row rows);

// Whether, of a pair, the column of this kind and largest level is the one to take as sparse.
bool is_sparser(Kind kind, Row largest_level, const Column& other);

// Sparse columns against one complete column, which must outlive it.
class SparseEstimator {
 public:
  SparseEstimator(const Column& y, const Options& options, const Context& context);

  // The cells of x's listed rows, with a cell for each row.
  std::vector<Cell> cells(const SparseColumn& x) const;

  Estimate estimate(const SparseColumn& x, const Context& context) const {
    return estimate(x, options_, context);
  }

  // The estimates with x's listed values in random rows.
  void draw(const SparseColumn& x, const Shuffle& shuffle, double* draws,
            const Context& context) const;

 private:
  Row level_of(Row row) const { return y_.tied() ? levels_.group_of(row) : position_of(row); }
  Row position_of(Row row) const;
  Estimate estimate(const SparseColumn& x, const Options& options, const Context& context) const;
  Estimate of_table(std::span<const Row> sizes, Row base, std::span<const Row> rows,
                    const Options& options, const Context& context) const;
  Estimate of_classes(std::span<const Row> sizes, Row base, std::span<const Row> rows,
                      const Options& options, const Context& context) const;

  const Column& y_;
  Options options_;
  Partition levels_;  // if y is tied
};

// A plain pair under the default method, of which one side is sparse.
struct SparsePair {
  static std::optional<SparsePair> of(const Sample& sample, const Options& options);

  SparseColumn x;
  const Column* y = nullptr;
};

}  // namespace orbitmi
