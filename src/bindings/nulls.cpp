#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {

void bind_nulls(py::module_& m) {
  PYBIND11_NUMPY_DTYPE(Correlation, pearson, clipped_pearson, spearman, rank_statistic, rank_df,
                       rank_skew);
  m.def("null_draws",
        [](const std::vector<Variables>& jobs, const Options& options, std::uint64_t seed,
           std::size_t first, std::size_t draws, Row block_size, int threads) {
          const Shuffle shuffle{seed, first, draws, block_size};
          return to_array(run(
              threads, [&](const Context& c) { return null_draws(jobs, options, shuffle, c); }));
        });
  m.def("correlate", [](const std::vector<Variables>& jobs, int threads) {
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
