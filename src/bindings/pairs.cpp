#include <algorithm>
#include <stdexcept>

#include "bind.hpp"
#include "orbitmi/orbitmi.hpp"

namespace orbitmi::bindings {
namespace {

// A function of columns that returns an array, whose rows `write` fills.
auto by_column(void (*write)(const Column&, double*, const Context&)) {
  return [write](const Columns& columns, std::size_t rows, int threads) {
    for (const Column* column : columns) {
      if (column == nullptr || column->rows() != rows) {
        throw std::invalid_argument("columns differ in length");
      }
    }
    py::array_t<double> values({columns.size(), rows});
    double* out = values.mutable_data();
    run(threads, [&](const Context& c) {
      c.for_each_job(columns.size(), rows / 8, [&](std::size_t i, const Context& inner) {
        write(*columns[i], out + i * rows, inner);
      });
    });
    return values;
  };
}

}  // namespace

void bind_pairs(py::module_& m) {
  using Flags = py::array_t<std::uint8_t, py::array::c_style | py::array::forcecast>;
  m.def("pair_estimates", [](const Columns& x, const Columns& y, const Flags& wanted,
                             const Options& options, int threads) {
    if (static_cast<std::size_t>(wanted.size()) != x.size() * y.size()) {
      throw std::invalid_argument("each pair needs a flag");
    }
    auto estimates = to_array(run(threads, [&](const Context& c) {
      return pair_estimates(x, y, wanted.data(), options, c);
    }));
    return estimates.reshape({x.size(), y.size()});
  });
  m.def("mid_ranks", by_column(write_mid_ranks));
  m.def("copula_scores", by_column([](const Column& column, double* out, const Context& context) {
          std::ranges::copy(copula_scores(column, context), out);
        }));
}

}  // namespace orbitmi::bindings
