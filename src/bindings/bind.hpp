// What the files that make up orbitmi._core share. Each binds one concept of cpp/.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <vector>

#include "gil.hpp"
#include "orbitmi/estimate.hpp"

namespace py = pybind11;

namespace orbitmi::bindings {

template <class T>
py::array_t<T> to_array(const std::vector<T>& items) {
  return py::array_t<T>(static_cast<py::ssize_t>(items.size()), items.data());
}

void bind_columns(py::module_& m);
void bind_estimates(py::module_& m);
void bind_tally(py::module_& m);
void bind_tables(py::module_& m);
void bind_tree(py::module_& m);
void bind_nulls(py::module_& m);
void bind_pairs(py::module_& m);
void bind_series(py::module_& m);
void bind_selection(py::module_& m);

}  // namespace orbitmi::bindings

// A Python `Job` arrives as `Variables`, read by the names of its fields.
template <>
struct pybind11::detail::type_caster<orbitmi::Variables> {
  PYBIND11_TYPE_CASTER(orbitmi::Variables, const_name("Job"));

  bool load(handle job, bool /*convert*/) {
    value.x = job.attr("x").cast<orbitmi::Columns>();
    value.y = job.attr("y").cast<orbitmi::Columns>();
    value.given = job.attr("given").cast<orbitmi::Columns>();
    value.groups = job.attr("groups").cast<const orbitmi::Column*>();
    return true;
  }
};
