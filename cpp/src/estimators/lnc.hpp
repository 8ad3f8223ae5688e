// The local non-uniformity correction (Gao, Ver Steeg, Galstyan 2015).
#pragma once

#include <vector>

#include "columns/coordinates.hpp"
#include "orbitmi/estimate.hpp"

namespace orbitmi {

template <class T>
class Lnc {
 public:
  Lnc(const std::vector<Coordinate<T>>& x, const std::vector<Coordinate<T>>& y,
      const Options& options, const Context& context);

  // What to add to a row's KSG-2 term, given its k joint neighbours.
  double correction(Row row, const Row* neighbours) const;

 private:
  // Axes [first, first + dims), and the log of their threshold.
  struct Subspace {
    int first;
    int dims;
    double log_alpha;
    double sign;
  };

  bool repeats_a_value(Row row, const Row* neighbours) const;

  int k_;
  std::vector<const Coordinate<T>*> axes_;
  std::vector<Subspace> subspaces_;
};

extern template class Lnc<std::int32_t>;
extern template class Lnc<double>;

}  // namespace orbitmi
