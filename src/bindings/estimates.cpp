#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {

void bind_estimates(py::module_& m) {
  m.attr("MAX_K") = kMaxK;
  m.attr("MAX_DIMS") = kMaxDims;
  m.attr("MAX_LNC_DIMS") = kMaxLncDims;
  PYBIND11_NUMPY_DTYPE(Estimate, value, rows, null_sd, null_skew, null_is_rough, series, window,
                       may_fall_short);
  py::enum_<Method>(m, "Method")
      .value("automatic", Method::automatic)
      .value("ksg1", Method::ksg1)
      .value("ksg2", Method::ksg2)
      .value("lnc", Method::lnc)
      .value("plugin", Method::plugin)
      .value("chi2", Method::chi2)
      .value("copula", Method::copula);
  py::enum_<Transform>(m, "Transform")
      .value("rank", Transform::rank)
      .value("standardize", Transform::standardize)
      .value("none", Transform::none);
  py::enum_<RowOrder>(m, "RowOrder")
      .value("automatic", RowOrder::automatic)
      .value("independent", RowOrder::independent)
      .value("series", RowOrder::series);
  m.attr("AUTOMATIC_WINDOW") = kAutomaticWindow;
  m.attr("WHOLE_GROUP") = kWholeGroup;

  py::class_<Options>(m, "Options")
      .def(py::init<Method, Transform, int, double, bool>())
      .def(py::init<Method, Transform, int, double, bool, RowOrder, Row>())
      .def_readonly("method", &Options::method)
      .def_readonly("k", &Options::k);
  m.def("mutual_info", [](const Variables& job, const Options& options, int threads) {
    const Estimate estimate =
        run(threads, [&](const Context& c) { return mutual_info(job, options, c); });
    return std::pair(estimate.value, estimate.rows);
  });
  m.def("estimates", [](const std::vector<Variables>& jobs, const Options& options, int threads) {
    return to_array(run(threads, [&](const Context& c) { return mutual_info(jobs, options, c); }));
  });
  m.def("entropy", [](const Columns& columns, int k, int threads) {
    return run(threads, [&](const Context& c) { return entropy(columns, k, c); });
  });
  m.def("lnc_alpha", [](int k, int dims, int threads) {
    return run(threads, [&](const Context& c) { return lnc_alpha(k, dims, c); });
  });
  m.def("part_estimates", [](const Variables& job, const Options& options, int parts,
                             std::uint64_t seed, int threads) {
    return to_array(run(
        threads, [&](const Context& c) { return part_estimates(job, options, parts, seed, c); }));
  });
}

}  // namespace orbitmi::bindings
