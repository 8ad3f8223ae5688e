#include "orbitmi/series.hpp"

#include "bind.hpp"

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
  m.def("follow_order", [](const Columns& columns, int threads) {
    return ask_each(columns.size(), threads,
                    [&](std::size_t i, const Context& c) { return follows_order(*columns[i], c); });
  });
}

}  // namespace orbitmi::bindings
