#include "search/plane.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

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
    // Enough for every tier in whole lines, and one more line to align them.
    counters_ =
        Buffer<std::int32_t>(2 * words_.size() + std::size_t{kernels::kMaxTiers + 1} * kFan, 0);
    std::size_t room = counters_.size() * sizeof(std::int32_t);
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

Buffer<Row> edges_at(const Windows& windows, const std::int32_t* positions, std::size_t size,
                     const Context& context) {
  Buffer<Row> edges(2 * size);
  context.serial_blocks(size, [positions, from = windows.edges.data(), to = edges.data()](
                                  std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::memcpy(to + 2 * i, from + 2 * std::ptrdiff_t{positions[i]}, 2 * sizeof(Row));
    }
  });
  return edges;
}

// The numbers of the edges, by the block that each falls in. Empty windows have none.
Buffer<Row> stops_of(const Row* edges, std::size_t windows, Row rows, const Context& context) {
  const auto for_each_edge = [&](const auto& body) {
    context.serial_blocks(windows, [&](std::size_t begin, std::size_t end) {
      for (auto stop = static_cast<Row>(2 * begin); stop < 2 * end; stop += 2) {
        const Row low = edges[stop];
        const Row high = edges[stop + 1];
        if (low == high) continue;
        body(stop, low / kSweepBlock);
        body(stop + 1, high / kSweepBlock);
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

Planes::Planes(Windows along, const Context& context) : along_(std::move(along)) {
  // A few wide windows take each run over most of the axis, so more runs would only repeat that.
  constexpr int kMostRuns = 8;
  const auto rows = static_cast<Row>(along_.rows.size());
  runs_.resize(std::min(context.sized_for(rows / 4).threads(), kMostRuns));
  context.parallel_for(runs_.size(), [&](std::size_t i) {
    const std::size_t first = rows * i / runs_.size();
    const std::size_t size = rows * (i + 1) / runs_.size() - first;
    runs_[i] = {first, size, stops_of(&along_.edges[2 * first], size, rows, context)};
  });
}

Buffer<Row> Planes::count(const Windows& across, const Context& context) const {
  const auto rows = static_cast<Row>(along_.rows.size());
  const Buffer<std::int32_t> position = positions_across(along_, across, context);
  Buffer<Row> counts(rows);
  context.parallel_for(runs_.size(), [&](std::size_t number) {
    const Run& run = runs_[number];
    const Row* edges = &along_.edges[2 * run.first];
    const Buffer<Row> windows = edges_at(across, &position[run.first], run.size, context);
    Buffer<Row> at_edge(2 * run.size);
    kernels::Sweep sweep{position.data(),   edges,          windows.data(), at_edge.data(),
                         run.stops.begin(), run.stops.end()};
    const PassedSet set(rows, sweep);
    if (!run.stops.empty()) sweep.block = edges[run.stops[0]] / kSweepBlock;
    while (sweep.stop != sweep.last_stop) {
      kernels::active().advance_sweep(sweep, Context::kBlock);
      context.check();
    }
    context.serial_blocks(run.size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const bool empty = edges[2 * i] == edges[2 * i + 1];
        counts[run.first + i] = empty ? 0 : at_edge[2 * i + 1] - at_edge[2 * i];
      }
    });
  });
  return scatter(counts, along_.rows.data(), rows, context);
}

}  // namespace orbitmi
