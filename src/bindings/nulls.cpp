#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {

void bind_nulls(py::module_& m) {
  using Jobs = std::vector<Variables>;
  PYBIND11_NUMPY_DTYPE(Correlation, pearson, clipped_pearson, spearman, rank_statistic, rank_df,
                       rank_skew);
  PYBIND11_NUMPY_DTYPE(ResidualScore, pvalue, linear_pvalue, doubt, pearson, bounded_pearson,
                       spearman);
  py::enum_<Scheme>(m, "Scheme")
      .value("permute", Scheme::permute)
      .value("blocks", Scheme::blocks)
      .value("shift", Scheme::shift);
  py::class_<Shuffle>(m, "Shuffle")
      .def(py::init<Scheme, std::uint64_t, std::size_t, std::size_t, Row, Row>(), py::arg("scheme"),
           py::arg("seed"), py::kw_only(), py::arg("first_draw") = 0, py::arg("draws"),
           py::arg("block_size") = Shuffle().block_size,
           py::arg("neighbours") = Shuffle().neighbours);
  py::class_<ResidualTest>(m, "ResidualTest")
      .def(py::init())
      .def("scores",
           [](const ResidualTest& test, const Jobs& jobs, bool series, int threads) {
             return to_array(
                 run(threads, [&](const Context& c) { return test.scores(jobs, series, c); }));
           })
      .def("draws", [](const ResidualTest& test, const Jobs& jobs, const Options& options,
                       const Shuffle& shuffle, int threads) {
        return to_array(
            run(threads, [&](const Context& c) { return test.draws(jobs, options, shuffle, c); }));
      });
  m.def("null_draws",
        [](const Jobs& jobs, const Options& options, const Shuffle& shuffle, int threads) {
          return to_array(run(
              threads, [&](const Context& c) { return null_draws(jobs, options, shuffle, c); }));
        });
  m.def("correlate", [](const Jobs& jobs, int threads) {
    return to_array(run(threads, [&](const Context& c) { return correlate(jobs, c); }));
  });
  m.def("local_strata", [](const Variables& job, int threads) {
    const Partition strata = run(threads, [&](const Context& c) { return local_strata(job, c); });
    py::array_t<double> codes(strata.rows());
    double* out = codes.mutable_data();
    for (Row row = 0; row < strata.rows(); ++row) out[row] = strata.group_of(row);
    return codes;
  });
}

}  // namespace orbitmi::bindings
