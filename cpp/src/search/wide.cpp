#include "search/wide.hpp"

#include <algorithm>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {

bool suits_wide_search(const Partition& strata, int k) {
  return k > 20 && strata.largest() <= 20 * static_cast<Row>(k);
}

Buffer<std::int32_t> wide_kth_distance(std::span<const Axis<std::int32_t>> axes,
                                       const Partition& strata, int k, const std::uint8_t* wanted,
                                       const Context& context) {
  const std::size_t rows = strata.rows();
  const Buffer<Row> arranged = strata.arrange(nullptr, context);
  const std::vector<Row> starts = strata.starts();
  Buffer<std::int32_t> values(rows * axes.size());
  context.sized_for(rows).parallel_for(axes.size(), [&](std::size_t axis) {
    std::ranges::transform(arranged, &values[axis * rows],
                           [value = axes[axis].value](Row row) { return value[row]; });
  });

  constexpr std::size_t kTaskRows = 64;
  const Row largest = strata.largest();
  Buffer<std::int32_t> found(rows);
  context.parallel_for((rows + kTaskRows - 1) / kTaskRows, [&](std::size_t task) {
    Buffer<std::int32_t> distances(largest);
    for (std::size_t i = task * kTaskRows; i < std::min((task + 1) * kTaskRows, rows); ++i) {
      found[i] = -1;
      if (wanted != nullptr && wanted[arranged[i]] == 0) continue;
      const Row stratum = strata.group_of(arranged[i]);
      const Row size = strata.size(stratum);
      const kernels::WideView view{&values[starts[stratum]], rows, static_cast<int>(axes.size()),
                                   size};
      found[i] = kernels::active().wide_kth_distance(view, static_cast<Row>(i) - starts[stratum],
                                                     std::min<Row>(k, size - 1), distances.data());
    }
  });
  return scatter(found, arranged.data(), rows, context);
}

}  // namespace orbitmi
