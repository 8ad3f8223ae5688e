// Smooth least-squares fits on the columns of a condition.
#pragma once

#include <vector>

#include "orbitmi/column.hpp"

namespace orbitmi {

// The model is a curve in each column plus the products of pairs, cut down to the terms that the
// rows can support.
class Trend {
 public:
  // `normal` holds the normal scores of `columns`. Both must outlive the model.
  Trend(const Columns& columns, const std::vector<Buffer<double>>& normal, const Context& context);

  Buffer<double> fit(const Buffer<double>& response, const Context& context) const;

 private:
  template <class Body>
  void for_rows(Row step, const Context& context, const Body& body) const;

  const Columns& columns_;
  const std::vector<Buffer<double>>& normal_;
  std::size_t size_;  // of the model, in terms
  Row step_;          // between the rows that it is fitted to
  // The lower Cholesky factor of the terms' sums of products.
  std::vector<std::vector<double>> factor_;
};

}  // namespace orbitmi
