// A Chebyshev k-d tree whose queries are its own points.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/partition.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {
namespace kernels {
struct Node;
template <class T>
struct TreeView;
}  // namespace kernels

// One finite coordinate for each row, and the rows in ascending order of it.
template <class T>
struct Axis {
  const T* value;
  const Row* order;
};

// A radius for each row: `first` along the first `split` axes and `rest` along the others.
template <class T>
struct Radii {
  const T* first;
  const T* rest = first;
  int split = 0;

  const T* along(int axis) const { return axis < split ? first : rest; }
};

// Each row has a place, and the rows at a range of places around it are not its neighbours.
struct Excluded {
  const Row* place = nullptr;     // by row; null where nothing is excluded
  const Row* first = nullptr;     // by place
  const Row* last = nullptr;      // by place, inclusive
  const Row* eligible = nullptr;  // by row: how many others that leaves in its stratum
};

// T is double, or std::int32_t with magnitudes below 2^30. Each stratum has a tree of its own,
// so rows in different strata are never neighbours. Arrays in and out are indexed by row.
template <class T>
class Tree {
 public:
  Tree(const std::vector<Axis<T>>& axes, const Partition& strata, const Context& context);

  // The distance to the k-th nearest other row, or to the farthest in a stratum of k or fewer.
  // Rows whose `wanted` entry is 0 get -1; null wants all. So do those with no eligible row.
  Buffer<T> kth_distance(int k, const std::uint8_t* wanted, const Context& context,
                         const Excluded& excluded = {}) const;

  // How many rows, the row itself included, are strictly closer than its radius.
  Buffer<Row> count_within(const Radii<T>& radii, const Context& context) const;

  // Calls visit(row, neighbours, count), from any thread, for each row of positive `distance`,
  // which is kth_distance(k)'s result. Among neighbours at that very distance, low rows win.
  using Visitor = std::function<void(Row, const Row*, int)>;
  void visit_neighbours(int k, const T* distance, const Visitor& visit, const Context& context,
                        const Excluded& excluded = {}) const;

  // Compact cells: the leaves of up to 16 rows, each cut into `parts` along its widest axis.
  Partition leaves(Row parts, const Context& context) const;

  // The largest subtrees of up to `most` rows, numbered in the tree's order. `most` is at least 16.
  Partition cells(Row most, const Context& context) const;

 private:
  class Builder;
  class Places;
  struct Leaf {
    Row node;
    Row root;
  };

  kernels::TreeView<T> view() const;
  template <class Body>
  void for_each_leaf(const Context& context, const Body& body) const;
  template <class Result, class Body>
  Buffer<Result> map_leaves(const Context& context, const Body& body) const;

  int dims_;
  Row rows_;
  Buffer<kernels::Node> nodes_;
  Buffer<T> boxes_;
  Buffer<T> points_;
  Buffer<Row> slot_rows_;
  Buffer<Leaf> leaves_;
};

extern template class Tree<std::int32_t>;
extern template class Tree<double>;

}  // namespace orbitmi
