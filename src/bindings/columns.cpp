#include <memory>
#include <optional>
#include <stdexcept>

#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {
namespace {

using Floats = py::array_t<double, 0>;

std::vector<std::unique_ptr<Column>> prepare(const std::vector<Floats>& arrays,
                                             const std::vector<Kind>& kinds, std::uint64_t seed,
                                             int threads) {
  if (arrays.size() != kinds.size()) throw std::invalid_argument("each array needs a kind");
  for (const Floats& array : arrays) {
    if (array.ndim() != 1 || array.strides(0) % py::ssize_t{sizeof(double)} != 0 ||
        reinterpret_cast<std::uintptr_t>(array.data()) % alignof(double) != 0) {
      throw std::invalid_argument("a column must be an aligned one-dimensional array");
    }
  }
  return run(threads, [&](const Context& context) {
    std::vector<std::unique_ptr<Column>> columns(arrays.size());
    const std::size_t rows = arrays.empty() ? 0 : arrays[0].size();
    context.for_each_job(arrays.size(), rows, [&](std::size_t i, const Context& inner) {
      const std::ptrdiff_t stride = arrays[i].strides(0) / py::ssize_t{sizeof(double)};
      columns[i] = std::make_unique<Column>(arrays[i].data(), arrays[i].size(), stride, kinds[i],
                                            seed, inner);
    });
    return columns;
  });
}

// A view that keeps the column alive.
py::array_t<double> values_of(const py::object& self) {
  const auto& column = self.cast<const Column&>();
  py::array_t<double> values(column.rows(), column.values(), self);
  values.attr("setflags")(py::arg("write") = false);
  return values;
}

py::array_t<Row> level_sizes(const Column& column) {
  std::vector<Row> sizes(column.level_count());
  for (Row level = 0; level < sizes.size(); ++level) {
    sizes[level] = column.level_start(level + 1) - column.level_start(level);
  }
  return to_array(sizes);
}

py::array_t<Row> level_codes(const Column& column) {
  py::array_t<Row> codes(column.rows());
  Row* code = codes.mutable_data();
  run(1, [&](const Context& context) {
    const Partition levels = column.levels(context);
    for (Row row = 0; row < column.rows(); ++row) code[row] = levels.group_of(row);
  });
  return codes;
}

}  // namespace

void bind_columns(py::module_& m) {
  m.def("transposed", [](const py::array_t<double, 0>& table, int threads) {
    const auto from = table.unchecked<2>();
    py::array_t<double> columns({from.shape(1), from.shape(0)});
    auto to = columns.mutable_unchecked<2>();
    run(threads, [&](const Context& context) {
      constexpr py::ssize_t kRows = 512;
      context.sized_for(from.size() / 16)
          .parallel_for((from.shape(0) + kRows - 1) / kRows, [&](std::size_t part) {
            const auto first = static_cast<py::ssize_t>(part) * kRows;
            const py::ssize_t last = std::min(first + kRows, from.shape(0));
            for (py::ssize_t column = 0; column < from.shape(1); ++column) {
              for (py::ssize_t row = first; row < last; ++row) to(column, row) = from(row, column);
            }
          });
    });
    return columns;
  });
  m.attr("MAX_ROWS") = kMaxRows;
  py::enum_<Kind>(m, "Kind")
      .value("automatic", Kind::automatic)
      .value("continuous", Kind::continuous)
      .value("discrete", Kind::discrete)
      .value("nominal", Kind::nominal);
  py::class_<Column>(m, "Column")
      .def_property_readonly("rows", &Column::rows)
      .def_property_readonly("missing", &Column::missing)
      .def_property_readonly("levels", &Column::level_count)
      .def_property_readonly("largest_level", &Column::largest_level)
      .def_property_readonly("kind", &Column::kind)
      .def_property_readonly("is_label", &Column::is_label)
      .def_property_readonly("values", &values_of)
      .def_property_readonly("level_sizes", &level_sizes)
      .def_property_readonly("level_codes", &level_codes)
      .def_property_readonly("point_mass", [](const Column& column) -> std::optional<double> {
        const Row row = find_point_mass(column);
        return row == kNoRow ? std::nullopt : std::optional(column.values()[row]);
      });
  m.def("prepare", &prepare);
}

}  // namespace orbitmi::bindings
