#include "plane.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "kernels/kernels.hpp"
#include "scatter.hpp"

namespace orbitmi {
namespace {

using kernels::kFan;
using kernels::kSweepBlock;

// The zeroed memory of a sweep's set of positions up to `rows`.
class PassedSet {
 public:
  PassedSet(Row rows, kernels::Sweep& sweep) : words_(rows / 64 + 1, 0) {
    // Siblings that straddled two cache lines would stall every count after an update.
    constexpr std::size_t kLine = kFan * sizeof(std::int32_t);
    std::size_t room = (2 * words_.size() + std::size_t{kernels::kMaxTiers + 1} * kFan) * 4;
    counters_ = Buffer<std::int32_t>(room / 4, 0);
    void* start = counters_.data();
    auto* next = static_cast<std::int32_t*>(std::align(kLine, kLine, start, room));
    sweep.passed = words_.data();
    for (std::size_t nodes = words_.size(); nodes > 1 || sweep.tiers < 2; ++sweep.tiers) {
      nodes = (nodes + kFan - 1) / kFan;
      sweep.before[sweep.tiers] = std::exchange(next, next + nodes * kFan);
    }
  }

 private:
  Buffer<std::uint64_t> words_;
  Buffer<std::int32_t> counters_;
};

// Each row's position across, by its position along. Padded to whole blocks with a position that
// no window holds.
Buffer<std::int32_t> positions_across(const Windows& along, const Windows& across,
                                      const Context& context) {
  const std::size_t rows = along.rows.size();
  const Buffer<Row> position = invert(across.rows.data(), rows, context);
  Buffer<std::int32_t> result(rows + kSweepBlock);
  context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      result[i] = static_cast<std::int32_t>(position[along.rows[i]]);
    }
  });
  std::fill_n(result.data() + rows, kSweepBlock, static_cast<std::int32_t>(rows));
  return result;
}

// The numbers of the edges, by the block that each falls in. Empty windows have none.
Buffer<Row> stops_of(const Row* edges, std::size_t windows, Row rows, const Context& context) {
  const auto for_each_edge = [&](const auto& body) {
    context.serial_blocks(windows, [&](std::size_t begin, std::size_t end) {
      for (auto stop = static_cast<Row>(2 * begin); stop < 2 * end; stop += 2) {
        if (edges[stop] == edges[stop + 1]) continue;
        body(stop, edges[stop] / kSweepBlock);
        body(stop + 1, edges[stop + 1] / kSweepBlock);
      }
    });
  };
  Buffer<Row> next(rows / kSweepBlock + 1, 0);
  for_each_edge([&](Row, Row block) { ++next[block]; });
  Row total = 0;
  for (Row& start : next) total += std::exchange(start, total);
  Buffer<Row> stops(total);
  for_each_edge([&](Row stop, Row block) { stops[next[block]++] = stop; });
  return stops;
}

}  // namespace

Buffer<Row> count_in_both(const Windows& along, const Windows& across, const Context& context) {
  const auto rows = static_cast<Row>(along.rows.size());
  const Buffer<std::int32_t> position = positions_across(along, across, context);
  Buffer<Row> counts(rows);
  // Only differences count, so a run of rows can start its own sweep at its first edge.
  const std::size_t runs = context.sized_for(rows / 4).threads();
  context.parallel_for(runs, [&](std::size_t run) {
    const std::size_t first = rows * run / runs;
    const std::size_t size = rows * (run + 1) / runs - first;
    const Row* edges = along.edges.data() + 2 * first;
    const Buffer<Row> stops = stops_of(edges, size, rows, context);
    Buffer<Row> windows(2 * size);
    Buffer<Row> at_edge(2 * size);
    context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        std::copy_n(&across.edges[2 * std::size_t(position[first + i])], 2, &windows[2 * i]);
      }
    });

    kernels::Sweep sweep{position.data(), edges,         windows.data(),
                         at_edge.data(),  stops.begin(), stops.end()};
    const PassedSet set(rows, sweep);
    if (!stops.empty()) sweep.block = edges[stops[0]] / kSweepBlock;
    while (sweep.stop != sweep.last_stop) {
      kernels::active().advance_sweep(sweep, Context::kBlock);
      context.check();
    }
    context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const bool empty = edges[2 * i] == edges[2 * i + 1];
        counts[first + i] = empty ? 0 : at_edge[2 * i + 1] - at_edge[2 * i];
      }
    });
  });
  return scatter(counts, along.rows.data(), rows, context);
}

}  // namespace orbitmi
