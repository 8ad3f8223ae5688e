// Many columns against one target without sorting any: columns of a few small whole numbers by
// counting, and sparse ones from their stored values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "orbitmi/association.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/permutation.hpp"

namespace orbitmi {

// Strides count elements. T is an integer or floating-point type, in which NaN is missing.
template <class T>
struct DenseMatrix {
  const T* values;
  std::size_t rows;
  std::size_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

// Compressed sparse columns, with each row at most once in a column.
struct SparseMatrix {
  std::span<const std::int64_t> starts;
  std::span<const std::int64_t> rows;
  std::span<const double> values;
};

// What mutual_info and correlate give for one column against the target.
struct Tally {
  Estimate estimate;
  Correlation correlation;
  // The same for whether the column is missing, if it has gaps.
  Estimate gap_estimate;
  Correlation gap_correlation;
  Row levels = 0;  // 0 if the column does not suit this route, and the rest is void
  bool is_label = false;
  bool has_gaps = false;
};

class Tallier {
 public:
  // The target must outlive it. Every column's kind is as `kinds` requests.
  Tallier(const Column& target, const Options& options, const Context& context = Context());

  template <class T>
  std::vector<Tally> operator()(const DenseMatrix<T>& matrix, std::span<const Kind> kinds,
                                const Context& context = Context()) const;
  std::vector<Tally> operator()(const SparseMatrix& matrix, std::span<const Kind> kinds,
                                const Context& context = Context()) const;

  // As null_draws with plain permutations, for columns that suit.
  std::vector<double> draws(const SparseMatrix& matrix, std::span<const Kind> kinds,
                            const Shuffle& shuffle, const Context& context = Context()) const;

  struct Target;

 private:
  std::shared_ptr<const Target> target_;
};

// table_test for two complete columns of a few small whole numbers, in one pass. Nothing for
// other columns, or unless the rows are surely no series.
template <class T>
std::optional<TableTest> tally_test(const T* x, const T* y, std::size_t rows, RowOrder order,
                                    const Context& context = Context());

}  // namespace orbitmi
