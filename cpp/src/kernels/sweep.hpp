// Counts points in boxes by sweeping one axis. The points passed so far are kept as a set of their
// positions on the other axis, so a box holds the difference of two counts in that set.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

template <int Tiers>
class Sweeper {
  static constexpr int kWidth = Lanes<std::int32_t>::kWidth;

 public:
  ORBITMI_INLINE explicit Sweeper(const Sweep& sweep) : s_(sweep) {}

  ORBITMI_INLINE void pass(Row block) const {
    // From place 15 - i, this has a 1 for each sibling after the i-th.
    static constexpr std::int32_t kStep[2 * kFan] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                                     0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1,
                                                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    for (Row i = 0; i < kSweepBlock; ++i) {
      const auto position = static_cast<Row>(s_.across[block * kSweepBlock + i]);
      s_.passed[position / 64] |= std::uint64_t{1} << position % 64;
      Row node = position / 64;
      for (int tier = 0; tier < Tiers; ++tier, node /= kFan) {
        std::int32_t* siblings = s_.before[tier] + (node - node % kFan);
        const std::int32_t* step = kStep + (kFan - 1 - node % kFan);
        for (Row lane = 0; lane < kFan; lane += kWidth) {
          store(siblings + lane, load(siblings + lane) + load(step + lane));
        }
      }
    }
  }

  // How many points before `edge` lie in [low, high), given that the blocks before its own passed.
  ORBITMI_INLINE Row count(Row edge, Row low, Row high) const {
    const std::int32_t* block = s_.across + (edge - edge % kSweepBlock);
    unsigned inside = 0;
    for (Row lane = 0; lane < kSweepBlock; lane += kWidth) {
      const Ints position = load(block + lane);
      inside |= bits((position >= static_cast<int>(low)) & (position < static_cast<int>(high)))
                << lane;
    }
    return __builtin_popcount(inside & ((1U << edge % kSweepBlock) - 1)) + below(high) - below(low);
  }

 private:
  ORBITMI_INLINE Row below(Row position) const {
    Row node = position / 64;
    Row total = __builtin_popcountll(s_.passed[node] & ((std::uint64_t{1} << position % 64) - 1));
    for (int tier = 0; tier < Tiers; ++tier, node /= kFan) total += s_.before[tier][node];
    return total;
  }

  const Sweep s_;
};

template <int Tiers>
void advance(Sweep& sweep, Row steps) {
  constexpr int kAhead = 16;
  const Sweeper<Tiers> sweeper(sweep);
  Sweep s = sweep;
  for (; steps > 0 && s.stop != s.last_stop; --steps) {
    const Row stop = *s.stop;
    const Row edge = s.edges[stop];
    if (s.block < edge / kSweepBlock) {
      sweeper.pass(s.block++);
      continue;
    }
    if (s.last_stop - s.stop > kAhead) {
      __builtin_prefetch(s.edges + s.stop[kAhead]);
      __builtin_prefetch(s.windows + s.stop[kAhead]);
      __builtin_prefetch(s.counts + s.stop[kAhead], 1);
    }
    const Row* window = s.windows + (stop - stop % 2);
    s.counts[stop] = sweeper.count(edge, window[0], window[1]);
    ++s.stop;
  }
  sweep = s;
}

inline void advance_sweep(Sweep& sweep, Row steps) {
  if (sweep.tiers <= 2) return advance<2>(sweep, steps);
  if (sweep.tiers == 3) return advance<3>(sweep, steps);
  if (sweep.tiers == 4) return advance<4>(sweep, steps);
  if (sweep.tiers == 5) return advance<5>(sweep, steps);
  advance<kMaxTiers>(sweep, steps);
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
