// The tree's two queries on a single axis, where sorted order is index enough.
#pragma once

#include <vector>

#include "orbitmi/tree.hpp"

namespace orbitmi {

// The rows strictly within each row's radius on one axis: those of rows[i] are at the positions
// [edges[2i], edges[2i + 1]) of `rows`.
struct Windows {
  Buffer<Row> rows;
  Buffer<Row> edges;

  // By row.
  Buffer<Row> sizes(const Context& context) const;
};

template <class T>
class Line {
 public:
  Line(const Axis<T>& axis, const Partition& strata, const Context& context);

  Buffer<T> kth_distance(int k, const std::uint8_t* wanted, const Context& context) const;
  Windows windows(const T* radius, const Context& context) &&;

 private:
  template <class Body>
  void for_each_run(const Context& context, const Body& body) const;

  std::vector<Row> starts_;
  Buffer<Row> rows_;
  Buffer<T> values_;  // and then room for a search to read ahead
};

extern template class Line<std::int32_t>;
extern template class Line<double>;

}  // namespace orbitmi
