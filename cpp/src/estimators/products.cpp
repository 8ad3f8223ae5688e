#include <algorithm>
#include <cstdlib>

#include "conditions/algebra.hpp"
#include "orbitmi/series.hpp"

namespace orbitmi {
namespace {

// `count` series from the `first`, each cut to `size` values after `skipped`.
std::vector<Dense> cut(const SeriesView& all, std::size_t first, std::size_t count,
                       std::size_t skipped, std::size_t size) {
  std::vector<Dense> series;
  series.reserve(count);
  for (std::size_t i = first; i < first + count; ++i) {
    std::copy_n(all.values + i * all.size + skipped, size, series.emplace_back(size).data());
  }
  return series;
}

}  // namespace

std::vector<double> lagged_products(const SeriesView& sources, const SeriesView& targets,
                                    std::ptrdiff_t lag, const Context& context) {
  std::vector<double> sums(sources.count * targets.count);
  const auto apart = static_cast<std::size_t>(std::abs(lag));
  if (apart >= sources.size || sums.empty()) return sums;
  const std::size_t size = sources.size - apart;
  const std::vector<Dense> late = cut(targets, 0, targets.count, lag > 0 ? apart : 0, size);
  const DenseView view = view_of(late);
  constexpr std::size_t kTogether = 8;
  const std::size_t blocks = (sources.count + kTogether - 1) / kTogether;
  context.for_each_job(blocks, size * targets.count / 64, [&](std::size_t i, const Context& inner) {
    const std::size_t first = i * kTogether;
    const std::size_t count = std::min(kTogether, sources.count - first);
    const std::vector<Dense> early = cut(sources, first, count, lag > 0 ? 0 : apart, size);
    const Matrix found = cross(view_of(early), view, size, inner);
    std::copy_n(found[0], count * targets.count, &sums[first * targets.count]);
  });
  return sums;
}

}  // namespace orbitmi
