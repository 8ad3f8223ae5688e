#include "orbitmi/selection.hpp"

#include <deque>
#include <stdexcept>
#include <utility>

#include "bind.hpp"

namespace orbitmi::bindings {
namespace {

using selection::Binned;
using selection::BinnedColumns;
using selection::Model;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Numbers = Array<std::int64_t>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::vector<T> copy(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

selection::Slopes as_slopes(const Array<float>& array) {
  if (array.ndim() != 3 || array.shape(1) != 2)
    throw std::invalid_argument("slopes must have the shape (rows, 2, outputs)");
  return {view(array), static_cast<std::size_t>(array.shape(2))};
}

// Python names the columns by their numbers, which spares it an object for each.
class BinnedTable {
 public:
  std::size_t add(const std::vector<Array<double>>& arrays, const std::vector<bool>& nominal,
                  int threads) {
    if (arrays.size() != nominal.size()) throw std::invalid_argument("each array needs a flag");
    std::vector<Binned> added(arrays.size());
    run(threads, [&](const Context& context) {
      const std::size_t rows = arrays.empty() ? 0 : arrays[0].size();
      context.for_each_job(arrays.size(), rows, [&](std::size_t i, const Context& inner) {
        added[i] = Binned(view(arrays[i]), nominal[i], inner);
      });
    });
    for (Binned& column : added) columns_.push_back(std::move(column));
    return columns_.size() - added.size();
  }

  const Binned& at(std::size_t number) const { return columns_.at(number); }

  BinnedColumns take(const Numbers& numbers) const {
    BinnedColumns taken;
    for (const std::int64_t number : view(numbers)) taken.push_back(&at(number));
    return taken;
  }

  // What entry(column, code) gives for each row.
  template <class Entry>
  auto by_row(std::size_t number, const Entry& entry) const {
    const Binned& column = at(number);
    py::array_t<decltype(entry(column, 0))> result(static_cast<py::ssize_t>(column.code.size()));
    std::ranges::transform(column.code, result.mutable_data(),
                           [&](int code) { return entry(column, code); });
    return result;
  }

 private:
  std::deque<Binned> columns_;
};

template <class Scan>
auto scanned(int threads, const Scan& scan) {
  return to_array(run(threads, scan));
}

void bind_table(py::module_& m) {
  using Table = const BinnedTable&;
  PYBIND11_NUMPY_DTYPE(selection::Partner, index, chi2);
  py::class_<BinnedTable>(m, "BinnedTable")
      .def(py::init())
      .def("add", &BinnedTable::add)
      .def("scores",
           [](Table table, std::size_t number) {
             return table.by_row(number, [](const Binned& c, int code) { return c.score[code]; });
           })
      .def("cells",
           [](Table table, std::size_t number) {
             return table.by_row(number, [](const Binned& c, int code) { return c.cell[code]; });
           })
      .def("halves",
           [](Table table, std::size_t number) {
             return table.by_row(number,
                                 [](const Binned& c, int code) { return c.upper[c.cell[code]]; });
           })
      .def("promise",
           [](Table table, const Numbers& columns, const Array<float>& slopes, int threads) {
             return scanned(threads, [&](const Context& c) {
               return promise(table.take(columns), as_slopes(slopes), c);
             });
           })
      .def("joint_promise",
           [](Table table, const Numbers& columns, const Numbers& partners,
              const Array<float>& slopes, int threads) {
             return scanned(threads, [&](const Context& c) {
               return joint_promise(table.take(columns), table.take(partners), as_slopes(slopes),
                                    c);
             });
           })
      .def("products",
           [](Table table, const Numbers& columns, const Array<float>& weights, int threads) {
             return scanned(threads, [&](const Context& c) {
               return products(table.take(columns), view(weights), c);
             });
           })
      .def("parity_partners",
           [](Table table, const Numbers& columns, const Array<float>& signs, int threads) {
             return scanned(threads, [&](const Context& c) {
               return parity_partners(table.take(columns), view(signs), c);
             });
           })
      .def("shared_information",
           [](Table table, const Numbers& columns, std::size_t other, int threads) {
             return scanned(threads, [&](const Context& c) {
               return shared_information(table.take(columns), table.at(other), c);
             });
           });
}

void bind_model(py::module_& m) {
  m.attr("MAX_MODEL_CLASSES") = selection::kMostClasses;
  m.attr("LEAST_MODEL_VARIANCE") = selection::kLeastVariance;
  py::class_<Model>(m, "Model")
      .def(py::init([](const Array<float>& target, std::size_t classes,
                       const std::vector<std::pair<Array<Row>, Array<Row>>>& folds) {
        selection::Task task{copy(target), classes, {}};
        for (const auto& [train, test] : folds) task.folds.push_back({copy(train), copy(test)});
        return Model(std::move(task));
      }))
      .def("extended",
           [](const Model& model, const BinnedTable& table, const Numbers& columns,
              std::size_t first_new, double tolerance, int threads) {
             return run(threads, [&](const Context& c) {
               return model.extended(table.take(columns), first_new, tolerance, c);
             });
           })
      .def("held_out", [](const Model& model) {
        const Model::HeldOut found = model.held_out();
        const std::vector<std::size_t> shape{found.loss.size(), 2, model.task().width()};
        return std::pair(to_array(found.loss), Array<float>(shape, found.slopes.data()));
      });
}

}  // namespace

void bind_selection(py::module_& m) {
  bind_table(m);
  bind_model(m);
}

}  // namespace orbitmi::bindings
