#include <stdexcept>

#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {
namespace {

using Codes = py::array_t<std::int32_t, py::array::c_style>;

// `codes` holds one column in each of its rows.
std::vector<Coded> coded_columns(const Codes& codes, const std::vector<int>& levels) {
  if (codes.ndim() != 2 || codes.shape(0) != static_cast<py::ssize_t>(levels.size()) ||
      codes.shape(1) > static_cast<py::ssize_t>(kMaxRows)) {
    throw std::invalid_argument("codes must have a row for each number of levels");
  }
  std::vector<Coded> columns;
  columns.reserve(levels.size());
  for (const int count : levels)
    columns.push_back({codes.data() + columns.size() * codes.shape(1), count});
  return columns;
}

}  // namespace

void bind_tables(py::module_& m) {
  m.attr("MAX_TABLE_CELLS") = kMaxTableCells;

  py::class_<TableTest>(m, "TableTest")
      .def_readonly("chi2", &TableTest::chi2)
      .def_readonly("g2", &TableTest::g2)
      .def_readonly("chi2_mean", &TableTest::chi2_mean)
      .def_readonly("g2_mean", &TableTest::g2_mean)
      .def_readonly("unbiased_chi2", &TableTest::unbiased_chi2)
      .def_readonly("unbiased_variance", &TableTest::unbiased_variance)
      .def_readonly("df", &TableTest::df)
      .def_readonly("thin_share", &TableTest::thin_share)
      .def_readonly("rows", &TableTest::rows);
  m.def("table_test", [](const Variables& job, int threads) {
    return run(threads, [&](const Context& c) { return table_test(job, c); });
  });
  m.def("assign_bins",
        [](const py::array_t<double, py::array::c_style | py::array::forcecast>& values,
           const std::vector<double>& cuts) {
          Codes codes(values.size());
          std::int32_t* out = codes.mutable_data();
          run(1, [&](const Context& c) {
            c.serial_blocks(values.size(), [&](std::size_t begin, std::size_t end) {
              assign_bins(values.data() + begin, end - begin, cuts, out + begin);
            });
          });
          return codes;
        });
  m.def("hartemink", [](const Codes& codes, const std::vector<int>& levels,
                        const std::vector<int>& bins, int threads) {
    const std::vector<Coded> columns = coded_columns(codes, levels);
    const auto rows = static_cast<Row>(codes.shape(1));
    return run(threads, [&](const Context& c) { return hartemink(columns, rows, bins, c); });
  });
}

}  // namespace orbitmi::bindings
