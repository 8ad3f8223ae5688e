#include <algorithm>
#include <deque>
#include <stdexcept>

#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {
namespace {

using Dense = py::array_t<double, py::array::c_style>;

template <class Out, class T>
py::array_t<Out> copied(const Buffer<T>& items) {
  py::array_t<Out> array(static_cast<py::ssize_t>(items.size()));
  std::copy(items.begin(), items.end(), array.mutable_data());
  return array;
}

// A tree on the rows of an array, with arrays for answers.
class PointTree {
 public:
  PointTree(const Dense& points, int threads)
      : rows_(points.shape(0)), threads_(threads), tree_(build(points, threads)) {}

  py::array_t<double> kth_distance(int k) const {
    return copied<double>(
        run(threads_, [&](const Context& c) { return tree_.kth_distance(k, nullptr, c); }));
  }

  py::array_t<py::ssize_t> count_within(const Dense& radii) const {
    check_size(radii);
    return copied<py::ssize_t>(
        run(threads_, [&](const Context& c) { return tree_.count_within({radii.data()}, c); }));
  }

  // In no order. Rows whose `distance` is 0 are left unwritten.
  py::array_t<py::ssize_t> neighbors(int k, const Dense& distance) const {
    check_size(distance);
    py::array_t<py::ssize_t> found({rows_, py::ssize_t{k}});
    const auto keep = [k, out = found.mutable_data()](Row row, const Row* rows, int count) {
      std::copy_n(rows, count, out + std::size_t{row} * k);
    };
    run(threads_, [&](const Context& c) { tree_.visit_neighbours(k, distance.data(), keep, c); });
    return found;
  }

 private:
  static Tree<double> build(const Dense& points, int threads) {
    const py::ssize_t rows = points.shape(0);
    const py::ssize_t dims = points.shape(1);
    return run(threads, [&](const Context& c) {
      std::deque<Column> columns;
      std::vector<Axis<double>> axes;
      for (py::ssize_t axis = 0; axis < dims; ++axis) {
        const Column& column =
            columns.emplace_back(points.data() + axis, rows, dims, Kind::continuous, 0, c);
        axes.push_back({column.values(), column.order()});
      }
      return Tree<double>(axes, Partition(static_cast<Row>(rows)), c);
    });
  }

  void check_size(const Dense& radii) const {
    if (radii.size() != rows_) throw std::invalid_argument("each row needs a radius");
  }

  py::ssize_t rows_;
  int threads_;
  Tree<double> tree_;
};

}  // namespace

void bind_tree(py::module_& m) {
  py::class_<PointTree>(m, "PointTree")
      .def(py::init<const Dense&, int>())
      .def("kth_distance", &PointTree::kth_distance)
      .def("count_within", &PointTree::count_within)
      .def("neighbors", &PointTree::neighbors);
}

}  // namespace orbitmi::bindings
