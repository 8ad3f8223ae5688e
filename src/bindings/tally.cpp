#include "orbitmi/tally.hpp"

#include <stdexcept>

#include "bind.hpp"

namespace orbitmi::bindings {
namespace {

template <class T>
using Flat = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Flat<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

std::vector<Kind> kinds_of(const Flat<std::uint8_t>& codes) {
  std::vector<Kind> kinds;
  for (const std::uint8_t code : span_of(codes)) kinds.push_back(static_cast<Kind>(code));
  return kinds;
}

// Calls body(a pointer to the array's elements), or returns `otherwise` if no route takes them.
template <class Result, class Body>
Result with_elements(const py::array& array, const Result& otherwise, const Body& body) {
  std::optional<Result> result;
  const auto attempt = [&]<class... T>(T...) {
    const auto one = [&]<class U>(U) {
      if (array.dtype().equal(py::dtype::of<U>()))
        result = body(static_cast<const U*>(array.data()));
    };
    (one(T{}), ...);
  };
  if (array.attr("flags").attr("aligned").cast<bool>()) {
    attempt(std::int8_t{}, std::uint8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, float{},
            double{});
  }
  return result ? std::move(*result) : otherwise;
}

py::array_t<Tally> tally_dense(const Tallier& tallier, const py::array& array,
                               const Flat<std::uint8_t>& codes, int threads) {
  if (array.ndim() != 2) throw std::invalid_argument("a matrix has two dimensions");
  const std::vector<Kind> kinds = kinds_of(codes);
  const std::vector<Tally> none(kinds.size());
  return to_array(with_elements(array, none, [&]<class T>(const T* values) {
    const DenseMatrix<T> matrix{
        values, static_cast<std::size_t>(array.shape(0)), static_cast<std::size_t>(array.shape(1)),
        array.strides(0) / array.itemsize(), array.strides(1) / array.itemsize()};
    return run(threads, [&](const Context& c) { return tallier(matrix, kinds, c); });
  }));
}

// A SciPy matrix in CSC form.
struct Sparse {
  explicit Sparse(const py::object& matrix)
      : starts(matrix.attr("indptr")), rows(matrix.attr("indices")), values(matrix.attr("data")) {}
  SparseMatrix view() const { return {span_of(starts), span_of(rows), span_of(values)}; }

  Flat<std::int64_t> starts;
  Flat<std::int64_t> rows;
  Flat<double> values;
};

std::optional<TableTest> test_pair(const py::array& x, const py::array& y, RowOrder order) {
  const auto is_flat = [](const py::array& a) {
    return a.ndim() == 1 && a.strides(0) == a.itemsize() &&
           a.attr("flags").attr("aligned").cast<bool>();
  };
  if (!is_flat(x) || !is_flat(y) || x.size() != y.size() || !x.dtype().equal(y.dtype()) ||
      x.size() > py::ssize_t{kMaxRows}) {
    return std::nullopt;
  }
  return with_elements(x, std::optional<TableTest>(), [&]<class T>(const T* first) {
    const auto* second = static_cast<const T*>(y.data());
    const auto rows = static_cast<std::size_t>(x.size());
    return run(1, [&](const Context& c) { return tally_test(first, second, rows, order, c); });
  });
}

}  // namespace

void bind_tally(py::module_& m) {
  PYBIND11_NUMPY_DTYPE(Tally, estimate, correlation, gap_estimate, gap_correlation, levels,
                       is_label, has_gaps);
  py::class_<Tallier>(m, "Tallier")
      .def(py::init([](const Column& target, const Options& options) {
             return run(1, [&](const Context& c) { return Tallier(target, options, c); });
           }),
           py::keep_alive<1, 2>())
      .def("dense", &tally_dense)
      .def("sparse",
           [](const Tallier& tallier, const py::object& matrix, const Flat<std::uint8_t>& codes,
              int threads) {
             const Sparse sparse(matrix);
             const SparseMatrix view = sparse.view();
             const std::vector<Kind> kinds = kinds_of(codes);
             return to_array(
                 run(threads, [&](const Context& c) { return tallier(view, kinds, c); }));
           })
      .def("draws", [](const Tallier& tallier, const py::object& matrix,
                       const Flat<std::uint8_t>& codes, const Shuffle& shuffle, int threads) {
        const Sparse sparse(matrix);
        const SparseMatrix view = sparse.view();
        const std::vector<Kind> kinds = kinds_of(codes);
        return to_array(
            run(threads, [&](const Context& c) { return tallier.draws(view, kinds, shuffle, c); }));
      });
  m.def("tally_test", &test_pair);
}

}  // namespace orbitmi::bindings
