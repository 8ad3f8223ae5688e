#include "orbitmi/series.hpp"

#include "bind.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace orbitmi::bindings {
namespace {

template <class Ask>
std::vector<bool> ask_each(std::size_t count, int threads, const Ask& ask) {
  std::vector<std::uint8_t> answers(count);
  return run(threads, [&](const Context& context) {
    context.for_each_job(count, Context::kBlock / 4, [&](std::size_t i, const Context& inner) {
      answers[i] = ask(i, inner) ? 1 : 0;
    });
    return std::vector<bool>(answers.begin(), answers.end());
  });
}

std::vector<std::unique_ptr<Column>> take_rows(
    const Columns& columns, const std::vector<py::array_t<Row, py::array::c_style>>& rows,
    int threads) {
  if (rows.size() != columns.size()) throw std::invalid_argument("each column needs its rows");
  return run(threads, [&](const Context& context) {
    std::vector<std::unique_ptr<Column>> taken(columns.size());
    const std::size_t size = rows.empty() ? 0 : rows[0].size();
    context.for_each_job(columns.size(), size, [&](std::size_t i, const Context& inner) {
      const Column& column = *columns[i];
      Buffer<Row> chosen(rows[i].size());
      std::copy_n(rows[i].data(), chosen.size(), chosen.data());
      if (!chosen.empty() && std::ranges::max(chosen) >= column.rows())
        throw std::invalid_argument("a row is past the end");
      taken[i] = std::make_unique<Column>(column.take(chosen, column.kind(), inner));
    });
    return taken;
  });
}

}  // namespace

void bind_series(py::module_& m) {
  m.def("are_series", [](const std::vector<Variables>& jobs, RowOrder order, int threads) {
    return ask_each(jobs.size(), threads,
                    [&](std::size_t i, const Context& c) { return is_series(jobs[i], order, c); });
  });
  m.def("pointwise", [](const Variables& job, const Options& options, int threads) {
    return to_array(
        run(threads, [&](const Context& c) { return pointwise_mutual_info(job, options, c); }));
  });
  using Singles = py::array_t<float, py::array::c_style>;
  m.def("lagged_products", [](const Singles& x, const Singles& y, std::ptrdiff_t lag, int threads) {
    if (x.ndim() != 2 || y.ndim() != 2 || x.shape(1) != y.shape(1))
      throw std::invalid_argument("series differ in length");
    const auto view = [](const Singles& of) {
      return SeriesView{of.data(), std::size_t(of.shape(0)), std::size_t(of.shape(1))};
    };
    const SeriesView sources = view(x);
    const SeriesView targets = view(y);
    auto sums = to_array(
        run(threads, [&](const Context& c) { return lagged_products(sources, targets, lag, c); }));
    return sums.reshape({sources.count, targets.count});
  });
  m.def("take_rows", &take_rows);
  m.def("follow_order", [](const Columns& columns, int threads) {
    return ask_each(columns.size(), threads,
                    [&](std::size_t i, const Context& c) { return follows_order(*columns[i], c); });
  });
}

}  // namespace orbitmi::bindings
