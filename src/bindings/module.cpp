// orbitmi._core: shapes, the GIL and signals. The logic is in cpp/.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "gil.hpp"
#include "orbitmi/orbitmi.hpp"

namespace py = pybind11;
using namespace orbitmi;  // NOLINT(google-build-using-namespace)

namespace {

using bindings::run;
using Job = std::tuple<Columns, Columns, Columns>;
using Values = py::array_t<double, 0>;
using Codes = py::array_t<std::int32_t, py::array::c_style>;

Variables variables_of(const Job& job) {
  return {std::get<0>(job), std::get<1>(job), std::get<2>(job)};
}

std::vector<Variables> variables_of(const std::vector<Job>& jobs) {
  std::vector<Variables> variables;
  variables.reserve(jobs.size());
  for (const Job& job : jobs) variables.push_back(variables_of(job));
  return variables;
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& items) {
  return py::array_t<T>(static_cast<py::ssize_t>(items.size()), items.data());
}

std::vector<std::unique_ptr<Column>> prepare(const std::vector<Values>& arrays,
                                             const std::vector<Kind>& kinds, std::uint64_t seed,
                                             int threads) {
  if (arrays.size() != kinds.size()) throw std::invalid_argument("each array needs a kind");
  for (const Values& array : arrays) {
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

void bind_types(py::module_& m) {
  m.attr("MAX_ROWS") = kMaxRows;
  m.attr("MAX_K") = kMaxK;
  m.attr("MAX_DIMS") = kMaxDims;
  m.attr("MAX_LNC_DIMS") = kMaxLncDims;
  m.attr("MAX_TABLE_CELLS") = kMaxTableCells;
  PYBIND11_NUMPY_DTYPE(Estimate, value, rows, null_sd, null_skew, null_is_rough);
  PYBIND11_NUMPY_DTYPE(Correlation, pearson, clipped_pearson, spearman, rank_statistic, rank_df,
                       rank_skew);
  PYBIND11_NUMPY_DTYPE(Interaction, first, second, statistic, df);

  py::enum_<Kind>(m, "Kind")
      .value("automatic", Kind::automatic)
      .value("continuous", Kind::continuous)
      .value("discrete", Kind::discrete)
      .value("nominal", Kind::nominal);
  py::enum_<Method>(m, "Method")
      .value("automatic", Method::automatic)
      .value("ksg1", Method::ksg1)
      .value("ksg2", Method::ksg2)
      .value("lnc", Method::lnc)
      .value("plugin", Method::plugin)
      .value("chi2", Method::chi2);
  py::enum_<Transform>(m, "Transform")
      .value("rank", Transform::rank)
      .value("standardize", Transform::standardize)
      .value("none", Transform::none);

  py::class_<Options>(m, "Options")
      .def(py::init<Method, Transform, int, double, bool>())
      .def_readonly("method", &Options::method)
      .def_readonly("k", &Options::k);
  py::class_<Column>(m, "Column")
      .def_property_readonly("rows", &Column::rows)
      .def_property_readonly("missing", &Column::missing)
      .def_property_readonly("levels", &Column::level_count)
      .def_property_readonly("largest_level", &Column::largest_level)
      .def_property_readonly("is_label", &Column::is_label)
      .def_property_readonly("point_mass", [](const Column& column) -> std::optional<double> {
        const Row row = find_point_mass(column);
        return row == kNoRow ? std::nullopt : std::optional(column.values()[row]);
      });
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
}

void bind_estimates(py::module_& m) {
  m.def("prepare", &prepare);
  m.def("mutual_info", [](const Job& job, const Options& options, int threads) {
    const Estimate estimate =
        run(threads, [&](const Context& c) { return mutual_info(variables_of(job), options, c); });
    return std::pair(estimate.value, estimate.rows);
  });
  m.def("estimates", [](const std::vector<Job>& jobs, const Options& options, int threads) {
    return to_array(run(
        threads, [&](const Context& c) { return mutual_info(variables_of(jobs), options, c); }));
  });
  m.def("entropy", [](const Columns& columns, int k, int threads) {
    return run(threads, [&](const Context& c) { return entropy(columns, k, c); });
  });
  m.def("lnc_alpha", [](int k, int dims, int threads) {
    return run(threads, [&](const Context& c) { return lnc_alpha(k, dims, c); });
  });
  m.def("null_draws", [](const std::vector<Job>& jobs, const Options& options, std::uint64_t seed,
                         std::size_t first, std::size_t draws, Row block_size, int threads) {
    const Shuffle shuffle{seed, first, draws, block_size};
    return to_array(run(threads, [&](const Context& c) {
      return null_draws(variables_of(jobs), options, shuffle, c);
    }));
  });
  m.def("part_estimates",
        [](const Job& job, const Options& options, int parts, std::uint64_t seed, int threads) {
          return to_array(run(threads, [&](const Context& c) {
            return part_estimates(variables_of(job), options, parts, seed, c);
          }));
        });
}

void bind_tables(py::module_& m) {
  m.def("correlate", [](const std::vector<Job>& jobs, int threads) {
    return to_array(
        run(threads, [&](const Context& c) { return correlate(variables_of(jobs), c); }));
  });
  m.def("table_test", [](const Job& job, int threads) {
    return run(threads, [&](const Context& c) { return table_test(variables_of(job), c); });
  });
  m.def("local_strata", [](const Job& job, int threads) {
    const Partition strata =
        run(threads, [&](const Context& c) { return local_strata(variables_of(job), c); });
    py::array_t<double> codes(strata.rows());
    double* out = codes.mutable_data();
    for (Row row = 0; row < strata.rows(); ++row) out[row] = strata.group_of(row);
    return codes;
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
  // The target is the last column.
  m.def("interactions", [](const Codes& codes, const std::vector<int>& levels, int threads) {
    std::vector<Coded> columns = coded_columns(codes, levels);
    if (columns.empty()) throw std::invalid_argument("codes must include the target");
    const Coded target = columns.back();
    columns.pop_back();
    const auto rows = static_cast<Row>(codes.shape(1));
    return to_array(
        run(threads, [&](const Context& c) { return interactions(columns, target, rows, c); }));
  });
}

}  // namespace

PYBIND11_MODULE(_core, m) {
  bind_types(m);
  bind_estimates(m);
  bind_tables(m);
  m.def("simd_levels", &simd_levels);
  m.def("simd_level", &simd_level);
  m.def("set_simd_level", &set_simd_level);
}
