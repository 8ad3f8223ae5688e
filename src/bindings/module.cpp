// orbitmi._core: shapes, the GIL and signals. The logic is in cpp/.
#include "bind.hpp"
#include "orbitmi/simd.hpp"

PYBIND11_MODULE(_core, m) {
  orbitmi::bindings::bind_columns(m);
  orbitmi::bindings::bind_estimates(m);
  orbitmi::bindings::bind_tables(m);
  orbitmi::bindings::bind_tree(m);
  orbitmi::bindings::bind_nulls(m);
  orbitmi::bindings::bind_pairs(m);
  orbitmi::bindings::bind_series(m);
  orbitmi::bindings::bind_selection(m);
  orbitmi::bindings::bind_tally(m);
  m.def("simd_levels", &orbitmi::simd_levels);
  m.def("simd_level", &orbitmi::simd_level);
  m.def("set_simd_level", &orbitmi::set_simd_level);
}
