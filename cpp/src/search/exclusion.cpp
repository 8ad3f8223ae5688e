#include "search/exclusion.hpp"

#include <cstdint>

#include "runtime/scatter.hpp"
#include "search/tree_kernels.hpp"

namespace orbitmi {

Exclusion::Exclusion(const Partition& groups, Row window, bool balanced, const Context& context)
    : groups_(groups) {
  const Row largest = groups.largest();
  if (window == 0 || largest < 2) return;
  window = std::min(window, largest - 1);
  balanced_ = balanced;
  whole_groups_ = window == largest - 1;
  widest_ = std::min(2 * window + 1, largest);
  rows_ = groups.arrange(nullptr, context);
  places_ = groups.groups() == 1 ? groups.arrange(nullptr, context)
                                 : invert(rows_.data(), rows_.size(), context);
  first_ = Buffer<Row>(rows_.size());
  last_ = Buffer<Row>(rows_.size());
  const std::vector<Row> starts = groups.starts();
  context.parallel_blocks(rows_.size(), [&](std::size_t from, std::size_t to) {
    auto next = std::ranges::upper_bound(starts, from);
    for (auto begin = static_cast<Row>(from); begin < to; begin = *next++) {
      const Row low = next[-1];
      const Row high = *next - 1;
      const Row end = std::min(*next, static_cast<Row>(to));
      for (Row place = begin; place < end; ++place) {
        first_[place] = std::max(place, low + window) - window;
        last_[place] = std::min(place + window, high);
      }
    }
  });
}

// Both ends of the range only move forward, so a tally of the strata in it can slide along.
Buffer<Row> Exclusion::eligible(const Partition& strata, const Context& context) const {
  Buffer<Row> others = scatter_target<Row>(rows_.size(), context);
  if (strata.groups() == 1) {
    context.serial_blocks(rows_.size(),
                          [&, all = strata.rows()](std::size_t begin, std::size_t end) {
                            for (std::size_t i = begin; i < end; ++i)
                              others[rows_[i]] = all - (last_[i] - first_[i] + 1);
                          });
    return others;
  }
  Buffer<Row> in_range(strata.groups(), 0);
  Row low = 0;
  Row high = 0;
  context.serial_blocks(rows_.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t place = begin; place < end; ++place) {
      for (; high <= last_[place]; ++high) ++in_range[strata.group_of(rows_[high])];
      for (; low < first_[place]; ++low) --in_range[strata.group_of(rows_[low])];
      const Row stratum = strata.group_of(rows_[place]);
      others[rows_[place]] = strata.size(stratum) - in_range[stratum];
    }
  });
  return others;
}

Buffer<Row> Exclusion::sizes(const Partition& strata, const Context& context) const {
  Buffer<Row> counts = eligible(strata, context);
  for (Row row = 0; row < counts.size(); ++row) {
    counts[row] = balance(counts[row] + 1, strata.size_at(row) - 1 - counts[row], row);
  }
  return counts;
}

template <class T>
Buffer<Row> Exclusion::count_within(const std::vector<Axis<T>>& axes, const Partition& strata,
                                    const Radii<T>& radii, const Context& context) const {
  const std::size_t rows = rows_.size();
  const bool in_order = groups_.groups() == 1;
  std::vector<Buffer<T>> made;
  const auto make = [&](const auto& of_row) {
    T* out = made.emplace_back(rows).data();
    context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t place = begin; place < end; ++place) out[place] = of_row(rows_[place]);
    });
    return out;
  };
  const auto by_place = [&](const T* by_row) -> const T* {
    return in_order ? by_row : make([by_row](Row row) { return by_row[row]; });
  };

  const T* first = by_place(radii.first);
  const T* rest = radii.rest == radii.first ? first : by_place(radii.rest);
  std::vector<const T*> values;
  std::vector<const T*> radius;
  for (const Axis<T>& axis : axes) {
    radius.push_back(static_cast<int>(values.size()) < radii.split ? first : rest);
    values.push_back(by_place(axis.value));
  }
  if (strata.groups() > 1) {
    // One more axis, on which only a row's own stratum is within reach.
    values.push_back(make([&](Row row) { return static_cast<T>(strata.group_of(row)); }));
    radius.push_back(make([](Row) { return T{1}; }));
  }

  const kernels::RangeView<T> view{static_cast<int>(values.size()), values.data(), radius.data(),
                                   first_.data(), last_.data()};
  const std::size_t work = std::size_t{widest_} * values.size();
  const std::size_t task = std::clamp<std::size_t>((std::size_t{1} << 20) / work, 1, 512) * 16;
  Buffer<Row> counts(rows);
  context.sized_for(rows / 64 * work).parallel_for((rows + task - 1) / task, [&](std::size_t i) {
    tree_kernels<T>().count_in_ranges(view, static_cast<Row>(i * task),
                                      static_cast<Row>(std::min(rows, (i + 1) * task)),
                                      counts.data());
  });
  return in_order ? std::move(counts) : scatter(counts, rows_.data(), rows, context);
}

template Buffer<Row> Exclusion::count_within(const std::vector<Axis<std::int32_t>>&,
                                             const Partition&, const Radii<std::int32_t>&,
                                             const Context&) const;
template Buffer<Row> Exclusion::count_within(const std::vector<Axis<double>>&, const Partition&,
                                             const Radii<double>&, const Context&) const;

}  // namespace orbitmi
