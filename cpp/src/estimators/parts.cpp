// Estimates on parts of the rows that are independent of each other.
#include <algorithm>
#include <numeric>

#include "conditions/serial.hpp"
#include "estimators/knn.hpp"
#include "runtime/random.hpp"

namespace orbitmi {
namespace {

// The part of each row. A group stays whole, and a series is cut into runs.
std::vector<Row> deal(const Sample& sample, bool in_runs, Row parts, std::uint64_t seed,
                      const Context& context) {
  const Partition groups = sample.groups ? sample.groups->levels(context) : Partition();
  const Row units = sample.groups ? groups.groups() : sample.rows();
  // Groups are named by their first rows, so that their coding does not matter.
  std::vector<Row> order(sample.groups ? 0 : units);
  std::iota(order.begin(), order.end(), Row{0});
  std::vector<bool> seen(sample.groups ? units : 0);
  for (Row row = 0; sample.groups && row < sample.rows(); ++row) {
    if (!seen[groups.group_of(row)]) order.push_back(groups.group_of(row));
    seen[groups.group_of(row)] = true;
  }
  if (sample.groups || !in_runs) Random(mix(seed, parts)).shuffle(order.data(), units, context);

  std::vector<Row> of_unit(units);
  for (std::size_t i = 0; i < units; ++i) of_unit[order[i]] = static_cast<Row>(i * parts / units);
  if (sample.groups == nullptr) return of_unit;
  std::vector<Row> of_row(sample.rows());
  for (Row row = 0; row < sample.rows(); ++row) of_row[row] = of_unit[groups.group_of(row)];
  return of_row;
}

}  // namespace

std::vector<double> part_estimates(const Variables& variables, const Options& options,
                                   int most_parts, std::uint64_t seed, const Context& context) {
  check(options);
  const Sample sample(variables, context);
  const Options settled = settle_rows(sample, options, context);
  const bool in_runs = settled.rows == RowOrder::series ||
                       (options.window != kAutomaticWindow && options.window > 0);
  std::vector<double> estimates;
  for (int split = 2; split <= most_parts; ++split) {
    const auto parts = static_cast<Row>(split);
    const std::vector<Row> part_of = deal(sample, in_runs, parts, seed, context);
    const std::size_t first = estimates.size();
    estimates.resize(first + parts);
    context.for_each_job(parts, sample.rows() / parts, [&](std::size_t part, const Context& inner) {
      Buffer<Row> chosen(std::ranges::count(part_of, part));
      for (Row row = 0, next = 0; row < sample.rows(); ++row) {
        if (part_of[row] == part) chosen[next++] = row;
      }
      estimates[first + part] = mutual_info(sample.take(chosen, inner), settled, inner).value;
    });
  }
  return estimates;
}

}  // namespace orbitmi
